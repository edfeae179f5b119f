/** One program. */
module hello {
    exports hello;
}
