import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target"] },
  js.configs.recommended,
  { files: ["crates/explorer/page/**"], languageOptions: { globals: globals.browser } },
  // The functions that a test hands to the browser run there.
  { files: ["tests/explorer/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ["bench/**"], languageOptions: { globals: globals.rhino } },
  { rules: { eqeqeq: ["error", "always", { null: "ignore" }], "prefer-const": "error" } },
];
