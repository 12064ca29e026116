import js from "@eslint/js";

export default [
  js.configs.recommended,
  { files: ["tests/*.cjs"], rules: { "no-undef": "off" } },
  {
    files: ["scripts/*.js"],
    languageOptions: { ecmaVersion: 2022, sourceType: "script" },
    rules: {
      // The scripts share one scope, which tsc checks as a whole.
      "no-undef": "off",
      eqeqeq: "error",
      "no-eval": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      // Names and source lines must never be parsed as markup.
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "outerHTML" },
        { property: "insertAdjacentHTML" },
        { object: "document", property: "write" },
      ],
    },
  },
];
