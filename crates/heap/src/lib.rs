//! The generational heap and its collectors.
