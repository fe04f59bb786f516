import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["src/**", "docs/**"], languageOptions: { globals: globals.browser } },
  // Tests run in Node, and hand functions to the page.
  {
    files: ["tests/**", "scripts/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
