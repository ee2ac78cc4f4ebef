/** What a test's result depends on besides files. turbo hashes it, as $TEST_PLATFORM. */
export const platform = [process.version, process.platform, process.arch, process.getuid?.()].join(" ");
