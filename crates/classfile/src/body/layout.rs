//! The layout of a body's blob.
//!
//! ```text
//! Header | pool offsets: [u32] | bootstrap offsets: [u32] | fields, methods: [MemberEntry]
//!        | link slots: [u16] | the class file | padding to 8 bytes
//! ```
//! The header's table offsets count from the blob's start; every other offset counts from the class file's.

use bytemuck::{Pod, Zeroable};

/// Where the tables are, and the few facts that are not a fixed distance from a known place.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(8))]
pub(crate) struct Header {
    pub size: u32,
    pub bootstrap_table: u32,
    pub member_table: u32,
    pub link_table: u32,
    pub class_file: u32,
    pub class_file_length: u32,
    /// The `this_class` item, which `super_class` and the interfaces follow.
    pub this_class: u32,
    /// The class's `attributes_count` item.
    pub attributes: u32,
    pub pool_count: u16,
    pub bootstrap_count: u16,
    pub field_count: u16,
    pub method_count: u16,
    pub link_slot_count: u16,
    pub flags: u16,
    pub vm_annotations: u16,
    pub padding: u16,
}

impl Header {
    pub const POOL_TABLE: u32 = size_of::<Header>() as u32;

    /// Places the tables, given the counts and the class file's length.
    pub fn lay_out(&mut self) {
        let members = u32::from(self.field_count) + u32::from(self.method_count);
        self.bootstrap_table = Self::POOL_TABLE + 4 * u32::from(self.pool_count);
        self.member_table = self.bootstrap_table + 4 * u32::from(self.bootstrap_count);
        self.link_table = self.member_table + size_of::<MemberEntry>() as u32 * members;
        self.class_file = self.link_table + 2 * u32::from(self.pool_count);
        self.size = (self.class_file + self.class_file_length).next_multiple_of(8);
    }
}

/// What is kept about a field or method.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MemberEntry {
    /// The `name_index` item, which the descriptor and the attributes follow.
    pub offset: u32,
    /// A method's `Code` contents, or the pool index of a field's constant value; 0 for none.
    pub payload: u32,
    pub flags: u16,
    pub vm_annotations: u16,
}
