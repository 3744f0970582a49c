package io.jccl;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A typed view of memory on the host or on a GPU. It neither copies nor owns the memory. It is immutable: make it once
 * and pass it to many calls.
 */
public final class CommBuffer {
    private final @Nullable MemorySegment segment;
    /** The segment's backing array, if it exposes one. It is cached because {@code heapBase} allocates. */
    private final @Nullable Object array;

    private final long deviceAddress;
    private final DataType type;
    private final long count;

    private CommBuffer(@Nullable MemorySegment segment, long deviceAddress, DataType type, long count) {
        this.segment = segment;
        array = segment == null ? null : segment.heapBase().orElse(null);
        this.deviceAddress = deviceAddress;
        this.type = type;
        this.count = count;
    }

    /**
     * Views a whole segment, native or on the heap, at any alignment.
     *
     * {@snippet :
     * CommBuffer buffer = CommBuffer.of(arena.allocate(4096), DataType.FLOAT32);
     * }
     */
    public static CommBuffer of(MemorySegment segment, DataType type) {
        if (segment.byteSize() % type.byteSize() != 0) {
            throw new IllegalArgumentException("%d bytes are not a whole number of %s elements, which take %d each."
                    .formatted(segment.byteSize(), type, type.byteSize()));
        }
        return new CommBuffer(segment, 0, type, segment.byteSize() / type.byteSize());
    }

    /**
     * Views the bytes between a buffer's position and its limit. Its byte order must be the machine's.
     *
     * {@snippet :
     * ByteBuffer bytes = ByteBuffer.allocateDirect(4096).order(ByteOrder.nativeOrder());
     * CommBuffer buffer = CommBuffer.of(bytes, DataType.FLOAT32);
     * }
     */
    public static CommBuffer of(ByteBuffer bytes, DataType type) {
        if (type.byteSize() > 1 && !bytes.order().equals(ByteOrder.nativeOrder())) {
            throw new IllegalArgumentException("The ByteBuffer is " + bytes.order() + ", but " + type
                    + " elements are read in the machine's order. Call order(ByteOrder.nativeOrder()) before you"
                    + " fill it.");
        }
        return of(MemorySegment.ofBuffer(bytes), type);
    }

    /** Views an array as {@code FLOAT32}, as in {@code CommBuffer.of(new float[8])}. */
    public static CommBuffer of(float[] values) {
        return of(MemorySegment.ofArray(values), DataType.FLOAT32);
    }

    /** Views an array as {@code FLOAT64}, as in {@code CommBuffer.of(new double[8])}. */
    public static CommBuffer of(double[] values) {
        return of(MemorySegment.ofArray(values), DataType.FLOAT64);
    }

    /** Views an array as {@code INT32}, as in {@code CommBuffer.of(new int[8])}. */
    public static CommBuffer of(int[] values) {
        return of(MemorySegment.ofArray(values), DataType.INT32);
    }

    /** Views an array as {@code INT64}, as in {@code CommBuffer.of(new long[8])}. */
    public static CommBuffer of(long[] values) {
        return of(MemorySegment.ofArray(values), DataType.INT64);
    }

    /** Views an array's bits as the given type, as in {@code CommBuffer.of(new short[8], DataType.BFLOAT16)}. */
    public static CommBuffer of(short[] bits, DataType type) {
        return of(MemorySegment.ofArray(bits), type);
    }

    /** Views an array's bits as the given type, as in {@code CommBuffer.of(new byte[8], DataType.UINT8)}. */
    public static CommBuffer of(byte[] bits, DataType type) {
        return of(MemorySegment.ofArray(bits), type);
    }

    /**
     * Views GPU memory. The address is checked when a call uses it.
     *
     * {@snippet :
     * CommBuffer gradients = CommBuffer.ofDevice(tensorAddress, DataType.FLOAT32, 1_000_000);
     * }
     */
    public static CommBuffer ofDevice(long address, DataType type, long count) {
        if (count < 0 || count > Long.MAX_VALUE / type.byteSize()) {
            throw new IllegalArgumentException("A buffer cannot hold " + count + " elements of " + type + ".");
        }
        return new CommBuffer(null, address, type, count);
    }

    /**
     * Returns a view of {@code count} elements, from element {@code first} on.
     *
     * {@snippet :
     * comm.allGather(whole.slice(comm.rank() * share, share), whole);    // in place
     * }
     */
    public CommBuffer slice(long first, long count) {
        Objects.checkFromIndexSize(first, count, this.count);
        long offset = first * type.byteSize();
        return segment == null
                ? ofDevice(deviceAddress + offset, type, count)
                : of(segment.asSlice(offset, count * type.byteSize()), type);
    }

    /** Returns the type of the elements. */
    public DataType type() {
        return type;
    }

    /** Returns the number of elements. */
    public long count() {
        return count;
    }

    /** Returns the length in bytes. */
    public long byteSize() {
        return count * type.byteSize();
    }

    /** Returns whether the memory is on a GPU. */
    public boolean isOnDevice() {
        return segment == null;
    }

    /** Returns the memory of a host buffer. */
    public MemorySegment segment() {
        if (segment == null) {
            throw new IllegalStateException("A GPU buffer has no segment. Use Communicator.copy to read or write it.");
        }
        return segment;
    }

    /** Returns the address of a GPU buffer. */
    public long deviceAddress() {
        if (segment != null) {
            throw new IllegalStateException("A host buffer has no device address.");
        }
        return deviceAddress;
    }

    /** Returns whether two buffers have a byte in common, as in {@code whole.overlaps(whole.slice(0, 1))}. */
    @SuppressWarnings("ReferenceEquality") // Arrays have no other equality.
    public boolean overlaps(CommBuffer other) {
        if (isOnDevice() != other.isOnDevice()
                || Math.max(start(), other.start())
                        >= Math.min(start() + byteSize(), other.start() + other.byteSize())) {
            return false;
        }
        if (this == other
                || isOnDevice()
                || (segment().isNative() && other.segment().isNative())) {
            return true;
        }
        // An address on the heap is an offset into some array, and a read-only segment does not expose its array.
        return (segment().isReadOnly() || other.segment().isReadOnly())
                ? segment().asOverlappingSlice(other.segment()).isPresent()
                : array == other.array;
    }

    private long start() {
        return segment == null ? deviceAddress : segment.address();
    }

    @Override
    public String toString() {
        return count + " x " + type + (isOnDevice() ? " on a GPU" : "");
    }
}
