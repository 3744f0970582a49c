package io.jccl.system.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import java.lang.foreign.Arena;
import java.util.Arrays;

/** A buffer at any offset between guard bytes. It starts out full of the guards' pattern. */
final class GuardedBuffer implements AutoCloseable {
    private static final int GUARD_BYTES = 64;
    private static final byte PATTERN = 0x5B;

    private final Communicator comm;
    private final Memory memory;
    private final CommBuffer raw;
    private final CommBuffer view;
    private final int start;
    private final byte[] image;

    GuardedBuffer(Communicator comm, Memory memory, DataType type, int count, int misalignment) {
        this.comm = comm;
        this.memory = memory;
        start = GUARD_BYTES + misalignment;
        int bytes = count * type.byteSize();
        image = new byte[start + bytes + GUARD_BYTES];
        Arrays.fill(image, PATTERN);
        raw = switch (memory) {
            case HEAP -> CommBuffer.of(image.clone(), DataType.UINT8);
            case ALLOCATED -> comm.allocate(DataType.UINT8, image.length);
            case DEVICE -> comm.allocateOnDevice(Gpu.of(comm.rank()), DataType.UINT8, image.length);
            default -> CommBuffer.of(Arena.ofAuto().allocate(image.length, GUARD_BYTES), DataType.UINT8);
        };
        view = raw.isOnDevice()
                ? CommBuffer.ofDevice(raw.deviceAddress() + start, type, count)
                : CommBuffer.of(raw.segment().asSlice(start, bytes), type);
        write(0, new byte[0]);
    }

    CommBuffer view() {
        return view;
    }

    void write(int first, byte[] bytes) {
        System.arraycopy(bytes, 0, image, start + first * view.type().byteSize(), bytes.length);
        comm.copy(CommBuffer.of(image, DataType.UINT8), raw);
    }

    /** Returns a range of elements, and checks that every byte outside it is as it was written. */
    byte[] readChecked(int first, int count) {
        byte[] now = new byte[image.length];
        comm.copy(raw, CommBuffer.of(now, DataType.UINT8));
        int from = start + first * view.type().byteSize();
        int to = from + count * view.type().byteSize();
        byte[] range = Arrays.copyOfRange(now, from, to);
        System.arraycopy(image, from, now, from, range.length);
        assertThat(Arrays.mismatch(now, image))
                .as("first changed byte of input or guards")
                .isEqualTo(-1);
        return range;
    }

    @Override
    public void close() {
        if (memory == Memory.ALLOCATED || memory == Memory.DEVICE) {
            comm.free(raw);
        }
    }
}
