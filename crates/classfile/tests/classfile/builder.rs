//! Builds class files, well-formed or not. Code is text: `"iload_0, ifeq done, ldc text, pop, done:, return"`.

use std::collections::HashMap;

use tenure_classfile::{OwnedBody, ParseOptions, parse};

pub const OPTIONS: ParseOptions =
    ParseOptions { trusted: false, max_major_version: 69, preview_enabled: false };

pub const PUBLIC: u16 = 0x0001;
pub const PROTECTED: u16 = 0x0004;
pub const STATIC: u16 = 0x0008;
pub const NATIVE: u16 = 0x0100;
pub const INTERFACE: u16 = 0x0600;

/// Runs of consecutive opcodes, each after its first number.
const OPCODES: &str = "0 nop aconst_null iconst_m1 iconst_0 iconst_1 9 lconst_0 11 fconst_0 18 ldc 21 iload lload \
    fload dload aload 46 iaload 50 aaload baload 54 istore lstore fstore dstore astore 79 iastore 83 aastore 87 pop \
    pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap iadd ladd 121 lshl 153 ifeq 167 goto jsr ret 172 ireturn \
    176 areturn return getstatic putstatic getfield putfield invokevirtual invokespecial invokestatic \
    invokeinterface 187 new newarray anewarray arraylength athrow checkcast 194 monitorenter";

fn opcode(mnemonic: &str) -> u8 {
    let mut next = 0;
    for word in OPCODES.split_whitespace() {
        match word.parse() {
            Ok(number) => next = number,
            Err(_) if word == mnemonic => return next,
            Err(_) => next += 1,
        }
    }
    panic!("no opcode {mnemonic}")
}

pub fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

fn counted(items: &[Vec<u8>]) -> Vec<u8> {
    [words(&[items.len() as u16]), items.concat()].concat()
}

#[derive(Clone, Default)]
pub struct ClassBuilder {
    pub version: (u16, u16),
    pub flags: u16,
    pub interfaces: Vec<u16>,
    pub attributes: Vec<Vec<u8>>,
    /// Attributes for the code of the next method.
    pub code_attributes: Vec<Vec<u8>>,
    names: [u16; 2],
    pool: Vec<Vec<u8>>,
    fields: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
}

impl ClassBuilder {
    pub fn new(major: u16, name: &str, super_name: &str) -> Self {
        let mut class = ClassBuilder { version: (major, 0), flags: PUBLIC, ..Default::default() };
        class.names = [name, super_name].map(|name| if name.is_empty() { 0 } else { class.class(name) });
        class
    }

    /// A class `A` that extends `Object`.
    pub fn plain(major: u16) -> Self {
        Self::new(major, "A", "java/lang/Object")
    }

    pub fn constant(&mut self, tag: u8, operands: &[u8]) -> u16 {
        let entry = [&[tag], operands].concat();
        if let Some(position) = self.pool.iter().position(|known| *known == entry) {
            return position as u16 + 1;
        }
        self.pool.push(entry);
        let index = self.pool.len() as u16;
        self.pool.extend(matches!(tag, 5 | 6).then(Vec::new));
        index
    }

    pub fn utf8(&mut self, text: &str) -> u16 {
        self.constant(1, &[&words(&[text.len() as u16]), text.as_bytes()].concat())
    }

    pub fn class(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.constant(7, &words(&[name]))
    }

    pub fn name_and_type(&mut self, name: &str, descriptor: &str) -> u16 {
        let operands = [self.utf8(name), self.utf8(descriptor)];
        self.constant(12, &words(&operands))
    }

    pub fn member(&mut self, tag: u8, class: &str, name: &str, descriptor: &str) -> u16 {
        let operands = [self.class(class), self.name_and_type(name, descriptor)];
        self.constant(tag, &words(&operands))
    }

    pub fn attribute(&mut self, name: &str, contents: &[u8]) -> Vec<u8> {
        [&words(&[self.utf8(name)])[..], &(contents.len() as u32).to_be_bytes(), contents].concat()
    }

    pub fn add_attribute(&mut self, name: &str, contents: &[u16]) -> &mut Self {
        let attribute = self.attribute(name, &words(contents));
        self.attributes.push(attribute);
        self
    }

    /// Adds a field, or a method without code.
    pub fn declare(&mut self, flags: u16, name: &str, descriptor: &str, attributes: &[Vec<u8>]) -> &mut Self {
        let member = [words(&[flags, self.utf8(name), self.utf8(descriptor)]), counted(attributes)].concat();
        if descriptor.starts_with('(') { &mut self.methods } else { &mut self.fields }.push(member);
        self
    }

    /// Adds a method with 4 stack slots and 6 locals.
    ///
    /// Besides instructions and labels there are `catch FROM TO HANDLER [CLASS]`, and `frame LOCALS | STACK`
    /// for the next instruction, with the types `top`, `int`, `long`, `this` (uninitialised) and class names.
    pub fn method(&mut self, flags: u16, name: &str, descriptor: &str, source: &str) -> &mut Self {
        // The first pass finds the labels, and the second uses them.
        let mut labels = HashMap::new();
        self.assemble(source, &mut labels);
        let Assembly { code, handlers, frames } = self.assemble(source, &mut labels);
        let mut attributes = std::mem::take(&mut self.code_attributes);
        attributes.extend((!frames.is_empty()).then(|| self.attribute("StackMapTable", &counted(&frames))));
        let contents = [words(&[4, 6, 0, code.len() as u16]), code, counted(&handlers), counted(&attributes)];
        let attribute = self.attribute("Code", &contents.concat());
        self.declare(flags, name, descriptor, &[attribute])
    }

    fn assemble<'s>(&mut self, source: &'s str, labels: &mut HashMap<&'s str, u16>) -> Assembly {
        let mut out = Assembly::default();
        let mut earliest_frame = 0;
        for line in source.split(',') {
            let here = out.code.len() as u16;
            let at = |label: &str| labels.get(label).copied().unwrap_or(0);
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [label] if label.ends_with(':') => drop(labels.insert(label.trim_end_matches(':'), here)),
                ["catch", from, to, handler, ref class @ ..] => {
                    let class = class.first().map_or(0, |name| self.class(name));
                    out.handlers.push(words(&[at(from), at(to), at(handler), class]));
                }
                ["frame", ref types @ ..] => {
                    let mut parts = types.split(|&word| word == "|");
                    let [locals, stack] = [(); 2].map(|()| self.types(parts.next().unwrap_or_default()));
                    out.frames.push([vec![255], words(&[here - earliest_frame]), locals, stack].concat());
                    earliest_frame = here + 1;
                }
                [mnemonic, ref operands @ ..] => {
                    let opcode = opcode(mnemonic);
                    out.code.push(opcode);
                    out.code.extend(match (opcode, operands) {
                        (_, []) => vec![],
                        (18, [text]) => {
                            let text = self.utf8(text);
                            vec![self.constant(8, &words(&[text])) as u8]
                        }
                        (153..=168, [label]) => words(&[at(label).wrapping_sub(here)]),
                        (187 | 189 | 192, [class]) => words(&[self.class(class)]),
                        (185, [class, name, ty]) => words(&[self.member(11, class, name, ty), 0x0100]),
                        (_, [class, name, ty]) => {
                            words(&[self.member(9 + u8::from(opcode > 181), class, name, ty)])
                        }
                        _ => vec![operands[0].parse().unwrap()],
                    });
                }
                [] => {}
            }
        }
        out
    }

    fn types(&mut self, names: &[&str]) -> Vec<u8> {
        let encode = |&name: &&str| match name {
            "top" => vec![0],
            "int" => vec![1],
            "long" => vec![4],
            "this" => vec![6],
            class => [vec![7], words(&[self.class(class)])].concat(),
        };
        counted(&names.iter().map(encode).collect::<Vec<_>>())
    }

    pub fn bytes(&self) -> Vec<u8> {
        [
            words(&[0xCAFE, 0xBABE, self.version.1, self.version.0, self.pool.len() as u16 + 1]),
            self.pool.concat(),
            words(&[self.flags, self.names[0], self.names[1], self.interfaces.len() as u16]),
            words(&self.interfaces),
            counted(&self.fields),
            counted(&self.methods),
            counted(&self.attributes),
        ]
        .concat()
    }

    pub fn build(&self) -> OwnedBody {
        parse(&self.bytes(), &OPTIONS).unwrap().to_owned_body()
    }
}

#[derive(Default)]
struct Assembly {
    code: Vec<u8>,
    handlers: Vec<Vec<u8>>,
    frames: Vec<Vec<u8>>,
}

/// A class whose one method is static.
pub fn with_method(major: u16, descriptor: &str, source: &str) -> OwnedBody {
    ClassBuilder::plain(major).method(STATIC, "run", descriptor, source).build()
}
