//! What each instruction does.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Rem, Sub};
use std::sync::atomic::{Ordering, fence};

use classfile::BasicType;
use runtime::linking::CallKind;
use runtime::linking::FieldAccess::{Get, GetStatic, Put, PutStatic};
use runtime::{Class, Slot};

use super::machine::{Fault, Machine, Step, Stop, fail};
use super::slow;
use crate::frame::Phase;
use crate::instruction::{Instruction, Op};
use crate::locks;

impl Machine<'_> {
    /// Runs one instruction. Rust's wrapping shifts, float remainder and saturating casts are Java's.
    #[inline(always)]
    pub fn step(&mut self) -> Step {
        let instruction = self.instruction();
        match instruction.op {
            Op::Move => self.unary(|value: Slot| value),
            Op::MovePair => {
                self.set(instruction.a, self.get::<Slot>(instruction.b));
                self.set(instruction.a + 1, self.get::<Slot>(instruction.c));
                self.next()
            }
            Op::Shuffle => {
                slow::shuffle(self.frame, instruction);
                self.next()
            }
            Op::ConstInt => self.finish(instruction.constant()),
            Op::ConstLong => self.finish(i64::from(instruction.constant() as i32)),
            Op::ConstUpper => self.finish(
                Slot::from(instruction.constant()) << 32 | Slot::from(self.get::<u32>(instruction.a)),
            ),
            Op::LoadString => self.load_string(),
            Op::LoadClass => self.load_class(),
            Op::LoadConstant => self.slowly(slow::load_constant).and_then(|value| self.finish(value)),

            Op::AddInt => self.binary(i32::wrapping_add),
            Op::SubInt => self.binary(i32::wrapping_sub),
            Op::MulInt => self.binary(i32::wrapping_mul),
            Op::DivInt => self.divide(i32::wrapping_div),
            Op::RemInt => self.divide(i32::wrapping_rem),
            Op::ShlInt => self.binary(i32::wrapping_shl),
            Op::ShrInt => self.binary(i32::wrapping_shr),
            Op::UshrInt => self.binary(u32::wrapping_shr),
            Op::AndInt => self.binary::<i32, i32, _>(i32::bitand),
            Op::OrInt => self.binary::<i32, i32, _>(i32::bitor),
            Op::XorInt => self.binary::<i32, i32, _>(i32::bitxor),
            Op::AddLong => self.binary(i64::wrapping_add),
            Op::SubLong => self.binary(i64::wrapping_sub),
            Op::MulLong => self.binary(i64::wrapping_mul),
            Op::DivLong => self.divide(i64::wrapping_div),
            Op::RemLong => self.divide(i64::wrapping_rem),
            Op::ShlLong => self.binary(i64::wrapping_shl),
            Op::ShrLong => self.binary(i64::wrapping_shr),
            Op::UshrLong => self.binary(u64::wrapping_shr),
            Op::AndLong => self.binary::<i64, i64, _>(i64::bitand),
            Op::OrLong => self.binary::<i64, i64, _>(i64::bitor),
            Op::XorLong => self.binary::<i64, i64, _>(i64::bitxor),
            Op::AddFloat => self.binary::<f32, f32, _>(f32::add),
            Op::SubFloat => self.binary::<f32, f32, _>(f32::sub),
            Op::MulFloat => self.binary::<f32, f32, _>(f32::mul),
            Op::DivFloat => self.binary::<f32, f32, _>(f32::div),
            Op::RemFloat => self.binary::<f32, f32, _>(f32::rem),
            Op::AddDouble => self.binary::<f64, f64, _>(f64::add),
            Op::SubDouble => self.binary::<f64, f64, _>(f64::sub),
            Op::MulDouble => self.binary::<f64, f64, _>(f64::mul),
            Op::DivDouble => self.binary::<f64, f64, _>(f64::div),
            Op::RemDouble => self.binary::<f64, f64, _>(f64::rem),
            Op::CompareLong => self.compare::<i64>(),
            Op::CompareFloat => self.compare::<f32>(),
            Op::CompareDouble => self.compare::<f64>(),
            Op::AddIntSmall => self.binary_small(i32::wrapping_add),
            Op::MulIntSmall => self.binary_small(i32::wrapping_mul),
            Op::ShlIntSmall => self.binary_small(i32::wrapping_shl),
            Op::ShrIntSmall => self.binary_small(i32::wrapping_shr),
            Op::UshrIntSmall => self.binary_small(u32::wrapping_shr),
            Op::AndIntSmall => self.binary_small::<i32, i32>(i32::bitand),
            Op::OrIntSmall => self.binary_small::<i32, i32>(i32::bitor),
            Op::ShlLongSmall => self.binary_small(i64::wrapping_shl),
            Op::ShrLongSmall => self.binary_small(i64::wrapping_shr),
            Op::UshrLongSmall => self.binary_small(u64::wrapping_shr),
            Op::NegInt => self.unary(i32::wrapping_neg),
            Op::NegLong => self.unary(i64::wrapping_neg),
            Op::NegFloat => self.unary(f32::neg),
            Op::NegDouble => self.unary(f64::neg),
            Op::IntToLong => self.unary(|value: i32| i64::from(value)),
            Op::IntToFloat => self.unary(|value: i32| value as f32),
            Op::IntToDouble => self.unary(|value: i32| f64::from(value)),
            Op::IntToByte => self.unary(|value: i32| i32::from(value as i8)),
            Op::IntToChar => self.unary(|value: i32| i32::from(value as u16)),
            Op::IntToShort => self.unary(|value: i32| i32::from(value as i16)),
            Op::LongToInt => self.unary(|value: i64| value as i32),
            Op::LongToFloat => self.unary(|value: i64| value as f32),
            Op::LongToDouble => self.unary(|value: i64| value as f64),
            Op::FloatToInt => self.unary(|value: f32| value as i32),
            Op::FloatToLong => self.unary(|value: f32| value as i64),
            Op::FloatToDouble => self.unary(|value: f32| f64::from(value)),
            Op::DoubleToInt => self.unary(|value: f64| value as i32),
            Op::DoubleToLong => self.unary(|value: f64| value as i64),
            Op::DoubleToFloat => self.unary(|value: f64| value as f32),

            Op::IfEq => self.branch_if(i32::eq),
            Op::IfNe => self.branch_if(i32::ne),
            Op::IfLt => self.branch_if(i32::lt),
            Op::IfGe => self.branch_if(i32::ge),
            Op::IfGt => self.branch_if(i32::gt),
            Op::IfLe => self.branch_if(i32::le),
            Op::IfEqSmall => self.branch_if_small(i32::eq),
            Op::IfNeSmall => self.branch_if_small(i32::ne),
            Op::IfLtSmall => self.branch_if_small(i32::lt),
            Op::IfGeSmall => self.branch_if_small(i32::ge),
            Op::IfGtSmall => self.branch_if_small(i32::gt),
            Op::IfLeSmall => self.branch_if_small(i32::le),
            Op::Goto | Op::Case => self.jump(),
            Op::GotoLoop => {
                self.jump()?;
                self.loop_header()
            }
            Op::Loop => self.loop_header(),
            Op::Ret => {
                self.pc = self.frame.code().entry(self.get(instruction.a));
                Ok(())
            }
            Op::TableSwitch => self.switch(|cases, key| {
                Some(key.wrapping_sub(cases.first()?.key()) as u32 as usize)
                    .filter(|&case| case < cases.len())
            }),
            Op::LookupSwitch => {
                self.switch(|cases, key| cases.binary_search_by_key(&key, Instruction::key).ok())
            }

            Op::Return => Err(Stop::Return(self.get(instruction.a))),
            Op::ReturnBoolean => Err(Stop::Return(self.get::<Slot>(instruction.a) & 1)),
            Op::ReturnVoid => {
                // Whoever sees the new object must see its final fields (JLS 17.5).
                if instruction.x != 0 {
                    fence(Ordering::Release);
                }
                Err(Stop::Return(0))
            }
            Op::RegisterFinalizer => self.slowly(slow::register_finalizer).and_then(|()| self.next()),
            Op::Throw => Err(self.cx.throw(self.object(instruction.a)?).into()),

            Op::ArrayLength => self.array_length(),
            Op::LoadByte => self.load_element(BasicType::Byte),
            Op::LoadChar => self.load_element(BasicType::Char),
            Op::LoadShort => self.load_element(BasicType::Short),
            Op::LoadInt => self.load_element(BasicType::Int),
            Op::LoadLong => self.load_element(BasicType::Long),
            Op::StoreByte => self.store_element(BasicType::Byte),
            Op::StoreShort => self.store_element(BasicType::Short),
            Op::StoreInt => self.store_element(BasicType::Int),
            Op::StoreLong => self.store_element(BasicType::Long),
            Op::StoreReference => self.store_element(BasicType::Reference),

            Op::GetField => self.get_field(Get, instruction.basic_type()),
            Op::GetFieldByte => self.get_field(Get, BasicType::Byte),
            Op::GetFieldInt => self.get_field(Get, BasicType::Int),
            Op::GetFieldLong => self.get_field(Get, BasicType::Long),
            Op::PutField => self.put_field(Put, instruction.basic_type()),
            Op::PutFieldInt => self.put_field(Put, BasicType::Int),
            Op::PutFieldReference => self.put_field(Put, BasicType::Reference),
            Op::GetStatic => self.get_field(GetStatic, instruction.basic_type()),
            Op::GetStaticInt => self.get_field(GetStatic, BasicType::Int),
            Op::PutStatic => self.put_field(PutStatic, instruction.basic_type()),

            Op::InvokeStatic => self.invoke(CallKind::Static),
            Op::InvokeSpecial => self.invoke(CallKind::Special),
            Op::InvokeVirtual => self.invoke(CallKind::Virtual),
            Op::InvokeInterface => self.invoke(CallKind::Interface),
            Op::InvokeObjectConstructor => self.invoke_object_constructor(),
            Op::InvokeLinked | Op::InvokeDynamic => self.invoke_slowly(),

            Op::New => self.new_object(),
            Op::NewPrimitiveArray => self.new_array(Some(Class::primitive(instruction.basic_type()))),
            Op::NewReferenceArray => self.new_array(self.entry().class()),
            Op::Allocate => self.slowly(slow::allocate).and_then(|object| self.finish(object)),
            Op::CheckCast => match self.test_type()? {
                Some(false) => Err(fail(Fault::ClassCast)),
                _ => self.next(),
            },
            Op::InstanceOf => {
                let is_instance = self.test_type()? == Some(true);
                self.finish(u32::from(is_instance))
            }
            Op::MonitorEnter => {
                // SAFETY: the operand is a reference.
                self.slowly(|cx, frame| unsafe { locks::enter(cx, frame, instruction.a) })?;
                self.next()
            }
            Op::MonitorExit => {
                // SAFETY: the operand is a reference.
                self.slowly(|cx, frame| unsafe { locks::exit(cx, frame, instruction.a) })?;
                self.next()
            }

            Op::Observe => {
                slow::observe(self.save(Phase::Preparing), instruction.x != 0);
                self.next()
            }
        }
    }
}
