//! The flag table and the java command line.
