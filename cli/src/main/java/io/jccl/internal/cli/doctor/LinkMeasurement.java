package io.jccl.internal.cli.doctor;

/** What was measured from one host to another. Hosts are given by their indices. */
record LinkMeasurement(int from, int to, String transport, double megabitsPerSecond, long roundTripNanos) {}
