//! Array allocation and access.

use super::{Flow, Parser};
use crate::emit::Stamp;
use crate::ir::{
    Access, Binary, ClassId, Cond, Constant, Kind, Op, Order, Place, Reason, Resume, Routine, SubtypeTest,
    Type, Value,
};
use crate::world::ClassInfo;

fn element(kind: Kind) -> Access {
    Access::new(Place::Element, kind, Order::Plain)
}

impl Parser<'_, '_> {
    /// A class that the value is known to be an array of, or a subtype of that.
    pub(super) fn array_type(&mut self, value: Value) -> Option<(ClassId, ClassInfo)> {
        let class = self.e.stamp(value).class?;
        Some((class, self.e.world.class(class))).filter(|(_, info)| info.element.is_some())
    }

    pub(super) fn allocate_array(&mut self, class: Value, kind: Kind, length: Value) -> Flow<Value> {
        let array = self.call_out(Op::NewArray(kind), Type::Ref, &[class, length], Resume::Execute)?;
        self.e.refine(length, Stamp::NATURAL);
        Ok(array)
    }

    fn new_array(&mut self, class: ClassId, kind: Kind) -> Flow {
        let (class, length) = (self.e.constant(Constant::Class(class)), self.pop(Type::Int));
        let array = self.allocate_array(class, kind, length)?;
        self.push(array);
        Ok(())
    }

    pub(super) fn new_primitive_array(&mut self, kind: Kind) -> Flow {
        let class = self.e.world.primitive_array_class(kind);
        self.new_array(class, kind)
    }

    pub(super) fn new_reference_array(&mut self, index: u16) -> Flow {
        let component = self.pool_class(index)?;
        let class = self.e.world.array_class(component);
        let class = self.resolved(class)?;
        self.new_array(class, Kind::Ref)
    }

    pub(super) fn new_multi_array(&mut self, index: u16, dimensions: u8) -> Flow {
        let class = self.pool_class(index)?;
        let int_array = self.e.world.primitive_array_class(Kind::Int);
        let (int_array, count) = (self.e.constant(Constant::Class(int_array)), self.e.int(dimensions.into()));
        let lengths = self.allocate_array(int_array, Kind::Int, count)?;
        for dimension in (0..dimensions).rev() {
            let (index, length) = (self.e.int(dimension.into()), self.pop(Type::Int));
            self.store(element(Kind::Int), &[lengths, index, length]);
        }
        let args = [self.e.constant(Constant::Class(class)), lengths];
        let array =
            self.call_out(Op::Runtime(Routine::NewMultiArray), Type::Ref, &args, Resume::AfterCall)?;
        self.e.declare(array, Stamp::instance(class));
        self.push(array);
        Ok(())
    }

    pub(super) fn array_length(&mut self) -> Flow {
        let array = self.pop(Type::Ref);
        self.null_check(array)?;
        let length = self.e.array_length(array);
        self.push(length);
        Ok(())
    }

    /// Pops an array and an index, and checks both.
    fn element_address(&mut self) -> Flow<[Value; 2]> {
        let (index, array) = (self.pop(Type::Int), self.pop(Type::Ref));
        self.null_check(array)?;
        let length = self.e.array_length(array);
        let is_in_range = self.e.compare(Cond::Below, index, length);
        self.check(is_in_range, Reason::RangeCheck, Routine::ThrowIndexOutOfBounds, &[index, length])?;
        Ok([array, self.e.sharpen(index)])
    }

    pub(super) fn array_load(&mut self, kind: Kind) -> Flow {
        let [array, index] = self.element_address()?;
        let value = self.fold_element(array, index).unwrap_or_else(|| {
            let stamp = match self.array_type(array).map(|(_, info)| (info.component, info.element)) {
                Some((Some(component), _)) => self.e.stamp_of_class(component),
                Some((None, Some(Kind::Boolean))) => Stamp::BOOLEAN,
                _ => Stamp::of_kind(kind),
            };
            self.load(element(kind), &[array, index], stamp)
        });
        self.push(value);
        Ok(())
    }

    fn fold_element(&mut self, array: Value, index: Value) -> Option<Value> {
        let (object, index) = (self.as_object(array)?, self.e.graph.as_int(index)?);
        let dimensions = *self.stable_arrays.get(&array)?;
        let constant = self.e.world.element_value(object, index as u32)?;
        self.stable_value(constant, dimensions - 1)
    }

    pub(super) fn array_store(&mut self, kind: Kind) -> Flow {
        let mut value = self.pop(kind.ty());
        let [array, index] = self.element_address()?;
        match kind {
            Kind::Ref => self.store_check(array, value)?,
            Kind::Byte => value = self.mask_if_boolean(array, value),
            _ => {}
        }
        self.store(element(kind), &[array, index, value]);
        Ok(())
    }

    /// `bastore` keeps only the low bit if the array turns out to be a `boolean[]`.
    fn mask_if_boolean(&mut self, array: Value, value: Value) -> Value {
        if self.e.stamp(value).is_boolean() {
            return value;
        }
        let booleans = self.e.world.primitive_array_class(Kind::Boolean);
        let is_boolean = self.exact_class_test(array, booleans);
        let (low_bit, all_bits) = (self.e.int(1), self.e.int(-1));
        let mask = self.e.select(is_boolean, low_bit, all_bits);
        self.e.binary(Binary::And, value, mask)
    }

    fn store_check(&mut self, array: Value, value: Value) -> Flow {
        if self.e.stamp(value).is_null() {
            return Ok(());
        }
        // An array is nearly always of just the class that it is declared to have.
        if let Some((declared, _)) = self.array_type(array)
            && !self.scope.has_failed(Reason::TypeProfile)
        {
            let is_exact = self.exact_class_test(array, declared);
            self.guard(is_exact, Reason::TypeProfile)?;
        }
        let is_exact = self.e.stamp(array).is_exact;
        if let Some(component) =
            self.array_type(array).filter(|_| is_exact).and_then(|(_, info)| info.component)
        {
            return self.check_instance(value, component, |this, is_instance| {
                this.check(is_instance, Reason::TypeCheck, Routine::ThrowArrayStore, &[value])
            });
        }
        let array_class = self.e.class_of(array);
        let component = self.e.load_metadata(array_class, self.e.layout.component, Kind::Int);
        let object_class = self.e.constant(Constant::Class(self.e.layout.object_class));
        let takes_anything = self.e.compare(Cond::Eq, component, object_class);
        let unchecked = self.fork(!takes_anything, 0.5);
        let null = self.split_off_null(value)?;
        let class = self.e.class_of(value);
        let fits = self.e.emit(Op::IsSubtype(SubtypeTest::General), Type::Int, &[class, component]);
        let fits = self.e.is_true(fits);
        self.check(fits, Reason::TypeCheck, Routine::ThrowArrayStore, &[value])?;
        self.rejoin(null);
        self.rejoin(Some(unchecked));
        Ok(())
    }
}
