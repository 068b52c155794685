import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv", ".tools", "build"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error", "no-shadow": "error", "prefer-const": "error" } },
  { files: ["runner/page/**", "api/server/**"], rules: { "no-restricted-properties": ["error", { property: "innerHTML" }] } },
];
