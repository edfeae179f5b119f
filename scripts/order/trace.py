"""Run by gdb: appends the name of each function that the executable enters to the file $ENTERED."""

import contextlib
import os
import subprocess

import gdb

gdb.execute("handle all nostop noprint pass", to_string=True)
gdb.execute("starti", to_string=True)
process = gdb.selected_inferior()
listing = subprocess.check_output(["nm", f"/proc/{process.pid}/exe"], text=True)
rows = [row for row in map(str.split, listing.splitlines()) if row[-2] in "tT"]
base = int(gdb.parse_and_eval("(long) &_start")) - next(
    int(r[0], 16) for r in rows if r[2] == "_start"
)
names: dict[int, list[str]] = {}
for offset, _, name in rows:
    names.setdefault(base + int(offset, 16), []).append(name)
first_bytes = {address: bytes(process.read_memory(address, 1)) for address in names}
for address in names:
    process.write_memory(address, b"\xcc")
gdb.execute("handle SIGTRAP stop nopass", to_string=True)
# The exit of a process with several threads may come as an error.
with open(os.environ["ENTERED"], "a") as entered, contextlib.suppress(gdb.error):
    while process.pid:
        gdb.execute("continue", to_string=True)
        if process.pid and (address := int(gdb.parse_and_eval("(long) $pc")) - 1) in names:
            process.write_memory(address, first_bytes[address])
            gdb.execute(f"set $pc = {address}")
            print(*names[address], sep="\n", file=entered)
