package io.jccl.internal.call;

import io.jccl.CommBuffer;
import io.jccl.internal.device.Allocation;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Memory that steps read or write. It is pointed at new memory for each call, so that no call allocates. */
public final class Region {
    /** The address of memory that a network adapter cannot reach, or that must be scaled before it is sent. */
    public static final long NO_ADDRESS = 0;

    private @Nullable MemorySegment segment;
    /** A bare array, since wrapping it in a segment would allocate. */
    private @Nullable Object array;

    private ValueLayout arrayElement = ValueLayout.JAVA_BYTE;
    private long pid;
    private long base;
    private long bytes;
    private boolean onDevice;
    private boolean plainNative;
    private boolean scaled;
    private double factor;
    private @Nullable Allocation allocation;

    public void point(CommBuffer buffer) {
        if (buffer.isOnDevice()) {
            pointAtDevice(buffer.deviceAddress(), buffer.byteSize());
        } else {
            point(buffer.segment(), 0, buffer.byteSize());
        }
    }

    public void pointAtArray(Object values, ValueLayout element, int length) {
        reset(0, length * element.byteSize());
        array = values;
        arrayElement = element;
    }

    public void point(MemorySegment memory, long offset, long length) {
        reset(offset, length);
        plainNative = memory.isNative();
        segment = memory;
    }

    /** Points at a link's memory. That seldom changes, and storing a reference costs a write barrier. */
    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
    public void pointAtLink(MemorySegment memory) {
        if (segment != memory) {
            point(memory, 0, 0);
        }
    }

    public void pointAtDevice(long address, long length) {
        reset(address, length);
        onDevice = true;
    }

    /** Points at the memory of another process, which only the kernel can read. */
    public void pointAtProcess(long process, long address, long length) {
        reset(address, length);
        pid = process;
    }

    public long pid() {
        return pid;
    }

    /** Makes every element read as its product with a factor. */
    public void scaleBy(double by) {
        factor = by;
        scaled = true;
        plainNative = false;
    }

    /** Drops the reference to the caller's memory. */
    public void clear() {
        reset(0, 0);
        segment = null;
    }

    private void reset(long newBase, long newBytes) {
        base = newBase;
        bytes = newBytes;
        array = null;
        onDevice = false;
        plainNative = false;
        scaled = false;
    }

    /** Returns whether reduction kernels can use {@link #segment} as it is. Other regions are copied first. */
    public boolean isPlainNative() {
        return plainNative;
    }

    public boolean isOnDevice() {
        return onDevice;
    }

    public boolean hasBytesOnDevice() {
        return onDevice && bytes > 0;
    }

    /** Returns the allocation that holds a GPU region. The region is not empty, and its call has been admitted. */
    public Allocation allocation() {
        return Objects.requireNonNull(allocation);
    }

    public void setAllocation(Allocation found) {
        allocation = found;
    }

    public boolean isScaled() {
        return scaled;
    }

    public double factor() {
        return factor;
    }

    public MemorySegment segment() {
        return Objects.requireNonNull(segment);
    }

    /** Returns where the region starts: an offset in its segment, or an address on a GPU or in another process. */
    public long base() {
        return base;
    }

    /** Returns the array that holds the region, or one object for all native and GPU memory. */
    public Object addressSpace() {
        if (array != null) {
            return array;
        }
        // A read-only segment does not reveal its array.
        return onDevice || segment().isNative()
                ? MemorySegment.NULL
                : segment().heapBase().orElse(this);
    }

    /** Returns whether two regions have a byte in common. */
    @SuppressWarnings("ReferenceEquality") // Arrays have no other equality.
    public boolean overlaps(Region other) {
        if (bytes == 0
                || other.bytes == 0
                || address() >= other.address() + other.bytes
                || other.address() >= address() + bytes) {
            return false;
        }
        return (isReadOnlyOnHeap() || other.isReadOnlyOnHeap())
                ? !onDevice
                        && !other.onDevice
                        && asSegment().asOverlappingSlice(other.asSegment()).isPresent()
                : addressSpace() == other.addressSpace();
    }

    public boolean isReadOnlyOnHeap() {
        return array == null && !onDevice && !segment().isNative() && segment().isReadOnly();
    }

    private MemorySegment asSegment() {
        return switch (array) {
            case byte[] values -> MemorySegment.ofArray(values);
            case int[] values -> MemorySegment.ofArray(values);
            case long[] values -> MemorySegment.ofArray(values);
            case float[] values -> MemorySegment.ofArray(values);
            case double[] values -> MemorySegment.ofArray(values);
            case null, default -> segment();
        };
    }

    /** Returns where the region starts in its {@link #addressSpace}. */
    public long address() {
        return onDevice || array != null ? base : segment().address() + base;
    }

    /** Returns the address of a byte in native or GPU memory, or {@link #NO_ADDRESS}. */
    public long adapterAddress(long at) {
        return plainNative || (onDevice && !scaled) ? address() + at : NO_ADDRESS;
    }

    public long bytes() {
        return bytes;
    }

    /** Copies out of a host region. */
    public void read(long at, MemorySegment to, long toOffset, long length) {
        if (array == null) {
            MemorySegment.copy(segment(), base + at, to, toOffset, length);
        } else {
            MemorySegment.copy(array, elements(at), to, arrayElement, toOffset, elements(length));
        }
    }

    /** Copies into a host region. */
    public void write(long at, MemorySegment from, long fromOffset, long length) {
        if (array == null) {
            MemorySegment.copy(from, fromOffset, segment(), base + at, length);
        } else {
            MemorySegment.copy(from, arrayElement, fromOffset, array, elements(at), elements(length));
        }
    }

    private int elements(long byteCount) {
        return (int) (byteCount >> Long.numberOfTrailingZeros(arrayElement.byteSize()));
    }
}
