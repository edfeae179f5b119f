//! A small class hierarchy for the verifier to ask about.

use std::sync::LazyLock;

use tenure_classfile::verify::{Hierarchy, VerifyError, verify};
use tenure_classfile::{Body, OwnedBody};

use crate::builder::{ClassBuilder, INTERFACE, NATIVE, PROTECTED};

static LIBRARY: LazyLock<Vec<OwnedBody>> = LazyLock::new(|| {
    let class = |name, super_name| ClassBuilder::new(52, name, super_name);
    let mut runnable = class("Runnable", "java/lang/Object");
    runnable.flags = INTERFACE;
    vec![
        class("java/lang/Object", "")
            .declare(PROTECTED | NATIVE, "clone", "()Ljava/lang/Object;", &[])
            .build(),
        class("java/lang/String", "java/lang/Object").build(),
        class("java/lang/Throwable", "java/lang/Object").build(),
        class("zoo/Animal", "java/lang/Object")
            .declare(PROTECTED, "legs", "I", &[])
            .method(PROTECTED, "<init>", "()V", "return")
            .build(),
        class("zoo/Cat", "zoo/Animal").build(),
        class("zoo/Dog", "zoo/Animal").build(),
        runnable.build(),
    ]
});

/// The library and one more class. Classes are indices.
struct World<'a> {
    classes: Vec<Body<'a>>,
    loaded: Vec<String>,
}

impl World<'_> {
    fn find(&self, name: &[u8]) -> Option<usize> {
        self.classes.iter().position(|class| class.name() == name)
    }
}

impl<'a> Hierarchy<'a> for World<'a> {
    type Class = usize;
    type Error = String;

    fn load(&mut self, name: &[u8]) -> Result<usize, String> {
        let text = String::from_utf8_lossy(name).into_owned();
        self.loaded.push(text.clone());
        self.find(name).ok_or(text)
    }

    fn body(&self, class: usize) -> Body<'a> {
        self.classes[class]
    }

    fn superclass(&self, class: usize) -> Option<usize> {
        self.find(&self.classes[class].super_name()?).filter(|&superclass| superclass < class)
    }

    fn same_package(&self, a: usize, b: usize) -> bool {
        let package = |class: usize| {
            self.classes[class].name().to_string().rsplit_once('/').map(|(path, _)| path.to_owned())
        };
        package(a) == package(b)
    }
}

/// Verifies a class, and gives the names that were loaded for it.
pub fn verify_in_world(body: Body) -> Result<Vec<String>, VerifyError<String>> {
    let classes = LIBRARY.iter().map(OwnedBody::body).chain([body]).collect();
    let mut world = World { classes, loaded: Vec::new() };
    verify(LIBRARY.len(), &mut world).map(|()| world.loaded)
}
