package io.jccl.internal.kernel;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jccl.DataType;
import io.jccl.internal.api.BuiltInOp;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class NarrowFloatsTest {
    private final Arena arena = Arena.ofAuto();

    @ParameterizedTest
    @CsvSource({
        "FLOAT16, 65519, 0x7bff",
        "FLOAT16, 65520, 0x7c00",
        "FLOAT16, 0x1p-24, 1",
        "FLOAT16, NaN, 0x7e00",
        "BFLOAT16, -1, 0xbf80",
        "BFLOAT16, 3.4e38, 0x7f80",
        "BFLOAT16, NaN, 0x7fc0",
        "FLOAT8_E4M3, 1, 0x38",
        "FLOAT8_E4M3, 448, 0x7e",
        "FLOAT8_E4M3, 1e9, 0x7e",
        "FLOAT8_E4M3, -Infinity, 0xfe",
        "FLOAT8_E4M3, 0x1p-9, 1",
        "FLOAT8_E4M3, NaN, 0x7f",
        "FLOAT8_E5M2, 1, 0x3c",
        "FLOAT8_E5M2, 57344, 0x7b",
        "FLOAT8_E5M2, 1e9, 0x7b",
        "FLOAT8_E5M2, -Infinity, 0xfc",
        "FLOAT8_E5M2, 0x1p-16, 1",
        "FLOAT8_E5M2, NaN, 0x7e"
    })
    void encodesTheDocumentedValues(DataType type, float value, int bits) {
        assertThat(NarrowFloats.encode(type, value)).isEqualTo(bits);
    }

    @Test
    void refusesOtherTypes() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> NarrowFloats.encode(DataType.INT8, 1))
                .withMessageContaining("INT8");
    }

    @ParameterizedTest
    @EnumSource
    void decodesEveryBitPatternWhateverLiesAboveIt(ReferenceFormat format) {
        int patterns = 2 * format.signBit;
        requireEqual(
                patterns,
                bits -> Float.floatToIntBits(format.decode(bits)),
                bits -> Float.floatToIntBits(NarrowFloats.decode(format.type(), bits)));
        requireEqual(
                patterns,
                bits -> Float.floatToIntBits(format.decode(bits)),
                bits -> Float.floatToIntBits(NarrowFloats.decode(format.type(), bits - patterns)));
    }

    @ParameterizedTest
    @EnumSource
    void encodesEveryBoundary(ReferenceFormat format) {
        List<Float> values = boundaries(format);
        requireEqual(
                values.size(),
                i -> format.encode(values.get(i)),
                i -> NarrowFloats.encode(format.type(), values.get(i)));
    }

    /** A kernel that multiplies one by an element, and writes float32, shows its decoding. */
    @ParameterizedTest
    @EnumSource
    void kernelsDecodeEveryBitPattern(ReferenceFormat format) {
        DataType type = format.type();
        int count = 2 * format.signBit;
        MemorySegment patterns = arena.allocate((long) count * type.byteSize());
        for (int bits = 0; bits < count; bits++) {
            Elements.set(type, patterns, 0, bits, bits);
        }
        MemorySegment ones = ones(format, count);
        MemorySegment out = arena.allocate(JAVA_FLOAT, count);
        KernelSpec spec = new KernelSpec(type, BuiltInOp.PROD, type, DataType.FLOAT32, false, false);
        for (boolean vectorized : new boolean[] {true, false}) {
            kernel(spec, vectorized).combine(ones, 0, patterns, 0, out, 0, (int) ones.byteSize(), new Weights(2));
            requireEqual(
                    count,
                    bits -> Float.floatToIntBits(format.decode(bits)),
                    bits -> Float.floatToIntBits(out.getAtIndex(JAVA_FLOAT, wideIndex(type, vectorized, bits))));
        }
    }

    /** A kernel that multiplies a float32 by one shows its encoding. */
    @ParameterizedTest
    @EnumSource
    void kernelsEncodeEveryBoundary(ReferenceFormat format) {
        DataType type = format.type();
        List<Float> values = boundaries(format);
        int count = Math.ceilDiv(values.size(), Kernels.BULK_BYTES) * Kernels.BULK_BYTES;
        MemorySegment ones = ones(format, count);
        MemorySegment out = arena.allocate(ones.byteSize());
        KernelSpec spec = new KernelSpec(type, BuiltInOp.PROD, DataType.FLOAT32, type, false, false);
        for (boolean vectorized : new boolean[] {true, false}) {
            MemorySegment wide = arena.allocate(JAVA_FLOAT, count);
            for (int i = 0; i < values.size(); i++) {
                wide.setAtIndex(JAVA_FLOAT, wideIndex(type, vectorized, i), values.get(i));
            }
            kernel(spec, vectorized).combine(wide, 0, ones, 0, out, 0, (int) ones.byteSize(), new Weights(2));
            requireEqual(values.size(), i -> format.encode(values.get(i)), i -> (int) Elements.get(type, out, 0, i));
        }
    }

    /** Takes the vector kernel as a reducer does: one that began as its twin would order the accumulator wrongly. */
    private Kernel kernel(KernelSpec spec, boolean vectorized) {
        return vectorized ? Kernels.bulk(spec, arena.scope()) : Kernels.plain(spec);
    }

    /** Returns every finite value, every midpoint, the neighbours of both, and the extremes, with both signs. */
    private static List<Float> boundaries(ReferenceFormat format) {
        List<Float> values = new ArrayList<>(List.of(Float.MAX_VALUE, Float.POSITIVE_INFINITY));
        for (int bits = 0; bits <= format.largestFinite; bits++) {
            for (float value : new float[] {format.decode(bits), format.midpointAbove(bits)}) {
                values.addAll(List.of(Math.nextDown(value), value, Math.nextUp(value)));
            }
        }
        values.addAll(values.stream().map(value -> -value).toList());
        for (int nan : new int[] {0x7f80_0001, 0x7fc0_0000, 0x7fff_ffff, 0xff80_0001, 0xffc0_0000, 0xffff_ffff}) {
            values.add(Float.intBitsToFloat(nan));
        }
        return values;
    }

    /** Returns where a bulk kernel keeps an element in the accumulator, on a little-endian machine. */
    private static int wideIndex(DataType type, boolean vectorized, int index) {
        if (!vectorized || type == DataType.FLOAT16) {
            return index;
        }
        int parts = Integer.BYTES / type.byteSize();
        int words = Vectors.BYTES / Integer.BYTES;
        int inVector = index % (parts * words);
        return index - inVector + (parts - 1 - inVector % parts) * words + inVector / parts;
    }

    private MemorySegment ones(ReferenceFormat format, int count) {
        DataType type = format.type();
        MemorySegment ones = arena.allocate((long) count * type.byteSize());
        int one = format.encode(1);
        for (int i = 0; i < count; i++) {
            Elements.set(type, ones, 0, i, one);
        }
        return ones;
    }

    private static void requireEqual(int count, IntUnaryOperator expected, IntUnaryOperator actual) {
        for (int i = 0; i < count; i++) {
            if (actual.applyAsInt(i) != expected.applyAsInt(i)) {
                throw new AssertionError(
                        "case %d: expected %x, got %x".formatted(i, expected.applyAsInt(i), actual.applyAsInt(i)));
            }
        }
    }
}
