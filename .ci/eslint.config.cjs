// `.ci/run` sets NODE_PATH to where the linter is installed.
module.exports = [
  require("@eslint/js").configs.recommended,
  { languageOptions: { globals: { clearTimeout: "readonly", process: "readonly", setTimeout: "readonly" } } },
];
