package io.jccl.internal.cli.option;

import io.jccl.internal.bench.spec.BufferSpec;
import picocli.CommandLine.Option;

/** The options that say where a benchmark's buffers lie. */
public final class MemoryOptions {
    enum DeviceKind {
        CPU,
        CUDA
    }

    @Option(names = "--device", paramLabel = "cpu|cuda", description = "Where the buffers are. Default: cpu.")
    private DeviceKind device = DeviceKind.CPU;

    @Option(
            names = {"-R", "--local_register"},
            paramLabel = "0-2",
            converter = Converters.UpToTwo.class,
            description = "1 or 2: take host buffers from Communicator.allocate.")
    private int register;

    @Option(
            names = {"-u", "--unalign"},
            paramLabel = "N",
            converter = Converters.NotNegative.class,
            description = "Start the buffers N elements after an aligned address.")
    private int unalign;

    public BufferSpec memory() {
        BufferSpec.Kind hostMemory = register == 0 ? BufferSpec.Kind.OWN : BufferSpec.Kind.ALLOCATED;
        return new BufferSpec(device == DeviceKind.CUDA ? BufferSpec.Kind.DEVICE : hostMemory, unalign);
    }
}
