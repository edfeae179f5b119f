//! Reads the images of the JDKs installed under `/usr/lib/jvm`, and compressed ones that `jlink` makes.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tenure_jimage::Image;

fn jdks() -> BTreeSet<PathBuf> {
    let homes: BTreeSet<_> = fs::read_dir("/usr/lib/jvm")
        .unwrap()
        .filter_map(|entry| entry.unwrap().path().canonicalize().ok())
        .filter(|home| home.join("lib/modules").exists())
        .collect();
    assert!(!homes.is_empty(), "no JDK is installed");
    homes
}

fn read_class(image: &Image, name: &str) -> Vec<u8> {
    let mut bytes = vec![1, 2, 3];
    image.read_into(image.locate_class("java.base", name.as_bytes()).unwrap(), &mut bytes).unwrap();
    bytes
}

#[test]
fn finds_resources_and_only_those_present() {
    for jdk in jdks() {
        let image = Image::open(jdk.join("lib/modules")).unwrap();
        let object = image.find("java.base", b"java/lang/Object.class").unwrap();
        assert!(object.starts_with(b"\xCA\xFE\xBA\xBE"));
        assert_eq!(read_class(&image, "java/lang/Object"), *object);
        assert!(image.find("java.sql", b"module-info.class").is_some());

        assert_eq!(image.locate("java.sql", b"java/lang/Object.class"), None);
        assert_eq!(image.locate("java.base", b"java/lang/Object"), None);
        for number in 0..1000 {
            assert_eq!(image.locate_class("java.base", format!("java/lang/Object{number}").as_bytes()), None);
        }
    }
}

#[test]
fn maps_packages_to_modules() {
    for jdk in jdks() {
        let image = Image::open(jdk.join("lib/modules")).unwrap();
        for (package, module) in [
            ("java/lang", Some("java.base")),
            ("java.lang.invoke", Some("java.base")),
            ("java/util/logging", Some("java.logging")),
            // `java.transaction.xa` and others also have this directory, but no classes in it.
            ("javax/sql", Some("java.sql")),
            ("java", None),
            ("org/example", None),
            ("", None),
        ] {
            assert_eq!(image.module_of(package.as_bytes()), module, "{package}");
        }
    }
}

#[test]
fn expands_both_kinds_of_compression() {
    let jdk =
        jdks().into_iter().find(|jdk| jdk.join("jmods/java.base.jmod").exists()).expect("a JDK with jmods");
    let plain = Image::open(jdk.join("lib/modules")).unwrap();
    let directory = tempfile::tempdir().unwrap();
    // Level 1 shares strings and level 2 is zip. The filter keeps jlink quick.
    for level in ["1", "2"] {
        let output = directory.path().join(level);
        let jlink = Command::new(jdk.join("bin/jlink"))
            .args([
                "--add-modules=java.base",
                &format!("--compress={level}:filter=**/java/util/concurrent/**"),
            ])
            .arg("--output")
            .arg(&output)
            .output()
            .unwrap();
        assert!(jlink.status.success(), "{jlink:?}");

        let image = Image::open(output.join("lib/modules")).unwrap();
        for name in ["java/util/concurrent/ConcurrentHashMap", "java/util/concurrent/TimeUnit"] {
            let expected = read_class(&plain, name);
            let found = image.find("java.base", format!("{name}.class").as_bytes()).unwrap();
            assert!(matches!(found, std::borrow::Cow::Owned(_)), "{name} is not compressed");
            assert!(*found == expected && read_class(&image, name) == expected, "{name} at level {level}");
        }
    }
}

#[test]
fn refuses_other_files() {
    let image = Image::open(jdks().first().unwrap().join("lib/modules")).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    for (bytes, message) in [
        (&b"PK"[..], "not a JDK module image"),
        (&[0; 64], "not a JDK module image"),
        (&image.as_bytes()[..4096], "the module image is truncated"),
    ] {
        fs::write(&file, bytes).unwrap();
        assert_eq!(Image::open(&file).err().unwrap().to_string(), message);
    }
}
