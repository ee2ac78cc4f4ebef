// Loading `yaml` takes longer than most diagnoses, and `explain` cannot wait for an `import()`. A `require` in a
// CommonJS file runs only when it is called, and bundlers still follow it.
module.exports = () => require("./dist/yaml/yaml.cjs");
