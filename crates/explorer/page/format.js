// Numbers, sizes and names as the page shows them.

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(Math.floor(Math.log2(Math.max(Math.abs(size), 1)) / 10), UNITS.length - 1);
  const scaled = size / 1024 ** power;
  return `${scaled.toFixed(power === 0 || Math.abs(scaled) >= 100 ? 0 : 1)}\u00a0${UNITS[power]}`;
}

/** @param {number} number */
export function count(number) {
  return number.toLocaleString("en");
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  if (milliseconds < 1000) return `${milliseconds.toFixed(milliseconds < 1 ? 2 : milliseconds < 10 ? 1 : 0)}\u00a0ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(1)}\u00a0s`;
  const seconds = Math.floor(milliseconds / 1000);
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  return parts.map((part, index) => String(part).padStart(index ? 2 : 1, "0")).join(":");
}

/** @param {number} number */
export function address(number) {
  return `0x${number.toString(16)}`;
}

/**
 * A share, for CSS.
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  return `${Math.max(0, Math.min(100, (100 * part) / (whole || 1))).toFixed(1)}%`;
}

/**
 * A name or signature without its packages.
 * @param {string} name
 */
export function withoutPackages(name) {
  return name.replace(/(?<![\w$.])(?:[a-z_][a-z0-9_]*\.)+(?=[A-Z$])/g, "");
}
