package io.jccl.internal.cuda;

import io.jccl.DeviceException;
import io.jccl.internal.device.Device;
import io.jccl.internal.device.Gpu;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.ServiceLoader;

/** The rank in another process. It does what each line of its input says. */
final class Peer {
    private Peer() {}

    static void main() {
        try (Device device = ServiceLoader.load(Device.class).findFirst().orElseThrow()) {
            for (String line = IO.readln(); line != null; line = IO.readln()) {
                try {
                    IO.println(serve(device, line.split(" ", -1)));
                } catch (DeviceException | IllegalArgumentException e) {
                    IO.println(e.getMessage());
                }
            }
        }
    }

    private static Object serve(Device device, String[] words) {
        if (words[0].equals("open")) {
            return device.gpu(0).open(MemorySegment.ofArray(HexFormat.of().parseHex(words[1])), 0, () -> {});
        }
        long[] numbers = Arrays.stream(words).skip(1).mapToLong(Long::parseLong).toArray();
        return switch (words[0]) {
            case "count" -> device.count();
            case "allocate" -> device.gpu(0).allocate(numbers[0]);
            case "free" -> {
                device.gpu(0).free(numbers[0]);
                yield "freed";
            }
            case "freeAtOnce" -> {
                // A program frees its own memory without asking who maps it.
                try (Context context = DriverLoader.load().attach(0)) {
                    context.free(numbers[0]);
                }
                yield "freed";
            }
            case "locate" -> device.locate(numbers[0], 1).base();
            case "write" -> {
                Copies.writeLong(device.gpu(0), numbers[0], numbers[1]);
                yield "written";
            }
            case "read" -> Copies.readLong(device.gpu(0), numbers[0]);
            case "export" -> {
                byte[] descriptor = new byte[Gpu.DESCRIPTOR_BYTES];
                device.gpu(0).export(device.locate(numbers[0], 1), numbers[0], MemorySegment.ofArray(descriptor), 0);
                yield device.gpu(0).identity() + " " + HexFormat.of().formatHex(descriptor);
            }
            default -> throw new IllegalArgumentException(words[0]);
        };
    }
}
