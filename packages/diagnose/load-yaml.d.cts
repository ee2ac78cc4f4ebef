declare function loadYaml(): Pick<typeof import("yaml"), "parseDocument">;
export = loadYaml;
