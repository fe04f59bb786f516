// Succeeds only if standard input is an ExportMetricsServiceRequest in canonical OTLP JSON.
//
// It goes through OpenTelemetry's own generated protobuf code to the wire format and back. That
// loses or respells an unknown or snake_case key, an enum's name, or a 64-bit value that is no
// string, so each of those fails the comparison.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import schema from "@opentelemetry/otlp-transformer/build/src/generated/root.js";

const Request = schema.opentelemetry.proto.collector.metrics.v1.ExportMetricsServiceRequest;
const payload = JSON.parse(readFileSync(0, "utf8"));
const wire = Request.encode(Request.fromObject(payload)).finish();

assert.deepEqual(Request.toObject(Request.decode(wire), { longs: String, enums: Number }), payload);
