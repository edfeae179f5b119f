//! The class loaders: their sizes, and their tree.

use runtime::{Cx, KnownField, Object, Raw};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Access, Arguments, Command, Failure, Parameter};
use crate::accounts::{self, LoaderUsage};
use crate::text::escaped;

const CLASS_LOADER: &str = "java/lang/ClassLoader";

static PARENT: KnownField<Object> = KnownField::new(CLASS_LOADER, "parent");
static NAME: KnownField<Object> = KnownField::new(CLASS_LOADER, "name");

pub(super) static COMMANDS: &[Command] = &[
    Command {
        name: "VM.classloader_stats",
        description: "Print the classes and the metaspace of each loader that has defined a class.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[],
        run: |cx, _| Ok(statistics(cx)),
    },
    Command {
        name: "VM.classloaders",
        description: "Print the loaders that have defined a class, each under its parent.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[Parameter::switch("show-classes", "list the classes that each has defined")],
        run: tree,
    },
];

/// A `ClassLoader`, or `None` for the boot loader.
type Node<'a> = Option<Raw<'a>>;

fn describe(loader: Node<'_>) -> String {
    let Some(loader) = loader else { return "<bootstrap>".into() };
    let name = loader.get_ref(&NAME).map(|name| format!("\"{}\", ", name.to_rust_string()));
    escaped(format_args!("{}{}", name.unwrap_or_default(), loader.class()))
}

/// A row for each loader, the largest first.
pub(super) fn statistics(cx: &Cx) -> String {
    let usages = accounts::loaders(cx);
    let mut text = format!("{:20}{:20}{:>7}{:>12}  Type\n", "ClassLoader", "Parent", "Classes", "Bytes");
    for LoaderUsage { loader, classes, bytes } in &usages {
        let loader = loader.object(cx);
        let [own, parent] = [loader, loader.and_then(|loader| loader.get_ref(&PARENT))]
            .map(|node| node.map_or(0, |object| object.object().address()));
        text +=
            &format!("{own:#018x}  {parent:#018x}  {:7}{bytes:12}  {}\n", classes.len(), describe(loader));
    }
    let classes: usize = usages.iter().map(|usage| usage.classes.len()).sum();
    let bytes: u64 = usages.iter().map(|usage| usage.bytes).sum();
    text + &format!("Total = {:<32}{classes:7}{bytes:12}\n", usages.len())
}

fn tree(cx: &mut Cx, arguments: &Arguments) -> Result<String, Failure> {
    /// Deeper loaders are indented no further, so that a long chain's text grows only with its length.
    const DEEPEST: usize = 32;
    let usages = accounts::loaders(cx);
    let classes: FxHashMap<_, _> =
        usages.iter().map(|it| (Raw::bits_of(it.loader.object(cx)), &it.classes)).collect();
    let (mut children, mut placed) = (FxHashMap::<u32, Vec<Raw<'_>>>::default(), FxHashSet::default());
    for usage in usages.iter().rev() {
        let lineage = std::iter::successors(usage.loader.object(cx), |loader| loader.get_ref(&PARENT));
        for loader in lineage.take_while(|loader| placed.insert(loader.bits())) {
            children.entry(Raw::bits_of(loader.get_ref(&PARENT))).or_default().push(loader);
        }
    }
    let (mut text, mut work) = (String::new(), vec![(None, 0)]);
    while let Some((loader, depth)) = work.pop() {
        let (key, indent) = (Raw::bits_of(loader), "    ".repeat(DEEPEST.min(depth)));
        text += &format!("{indent}+-- {}\n", describe(loader));
        if let Some(classes) = classes.get(&key).filter(|_| arguments.is_on("show-classes")) {
            text.extend(classes.iter().map(|class| format!("{indent}    | {}\n", escaped(class))));
        }
        work.extend(children.remove(&key).into_iter().flatten().map(|child| (Some(child), depth + 1)));
    }
    Ok(text)
}
