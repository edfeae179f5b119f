//! The page's files, which are part of the executable.

macro_rules! files {
    ($($path:literal),* $(,)?) => { [$(($path, include_str!(concat!("../page/", $path)))),*] };
}

static FILES: &[(&str, &str)] = &files![
    "index.html",
    "icon.svg",
    "style/base.css",
    "style/memory.css",
    "style/objects.css",
    "style/step.css",
    "app.js",
    "ask.js",
    "dom.js",
    "format.js",
    "language.js",
    "text.js",
    "widgets.js",
    "views/buffers.js",
    "views/classes.js",
    "views/code.js",
    "views/frames.js",
    "views/heap.js",
    "views/journal.js",
    "views/lesson.js",
    "views/memory.js",
    "views/object.js",
    "views/spaces.js",
    "views/step.js",
    "views/strings.js",
    "views/threads.js",
    "views/timeline.js",
];

/// The media type and the text of the file at a path.
pub fn file(path: &str) -> Option<(&'static str, &'static str)> {
    let path = if path.is_empty() { "index.html" } else { path };
    let &(_, text) = FILES.iter().find(|&&(name, _)| name == path)?;
    let media_type = match path.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some((media_type, text))
}
