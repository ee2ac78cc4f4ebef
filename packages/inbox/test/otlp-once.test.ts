import { testCountingOnce } from "./otlp-once.js";

testCountingOnce(() => "sqlite::memory:");
