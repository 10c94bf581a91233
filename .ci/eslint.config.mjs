import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["internal/report/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["internal/web/**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["**/testdata/**/*.js", "internal/harness/helpers/*.mjs"], languageOptions: { globals: globals.node } },
];
