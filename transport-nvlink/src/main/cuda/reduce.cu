// Reduces the sources, from left to right, into every sink. It is compiled once for each ELEMENT of elements.cuh, so
// that the driver translates only the types that a program uses. The operation is a branch that all threads take alike,
// which costs nothing beside the wait for memory.
#include <string.h>

#include <type_traits>

#include "elements.cuh"
#include "step.cuh"

using Element = ELEMENT;
using Stored = Element::Stored;
using Value = Element::Value;

constexpr int PACK_ELEMENTS = PACK_BYTES / sizeof(Stored);

struct Values {
    Value at[PACK_ELEMENTS];

    template <typename Function>
    __device__ void map(Function function) {
#pragma unroll
        for (Value& value : at) {
            value = function(value);
        }
    }

    template <typename Function>
    __device__ void combine(const Values& operands, Function function) {
#pragma unroll
        for (int i = 0; i < PACK_ELEMENTS; i++) {
            at[i] = function(at[i], operands.at[i]);
        }
    }
};

__device__ inline Values decode(Pack pack) {
    Stored stored[PACK_ELEMENTS];
    memcpy(stored, &pack, PACK_BYTES);
    Values values;
#pragma unroll
    for (int i = 0; i < PACK_ELEMENTS; i++) {
        values.at[i] = Element::decode(stored[i]);
    }
    return values;
}

__device__ inline Pack encode(const Values& values) {
    Stored stored[PACK_ELEMENTS];
#pragma unroll
    for (int i = 0; i < PACK_ELEMENTS; i++) {
        stored[i] = Element::encode(values.at[i]);
    }
    Pack pack;
    memcpy(&pack, stored, PACK_BYTES);
    return pack;
}

template <typename V>
struct IntegerReduction {
    // Signed overflow is undefined in C++, and here it must wrap.
    using Bits = std::make_unsigned_t<V>;

    static constexpr bool NARROW = sizeof(Stored) < sizeof(V);
    static constexpr int HALF_BITS = 4 * sizeof(V);

    Op op;
    int firstInputs;
    int inputs;
    int ranks;
    // An average has the inputs of all ranks. Their sum wraps in V, and the sum of their high halves tells how often.
    Values highSums;

    __device__ void begin(Values& result) {
        highSums = result;
        highSums.map([](V first) { return first >> HALF_BITS; });
    }

    __device__ void add(Values& result, const Values& operands) {
        if (!NARROW && op == AVG) {
            highSums.combine(operands, [](V sum, V operand) { return sum + (operand >> HALF_BITS); });
        }
        switch (op) {
            case PROD: return result.combine(operands, [](Bits a, Bits b) { return a * b; });
            case MIN: return result.combine(operands, [](V a, V b) { return min(a, b); });
            case MAX: return result.combine(operands, [](V a, V b) { return max(a, b); });
            case AND: return result.combine(operands, [](V a, V b) { return a & b; });
            case OR: return result.combine(operands, [](V a, V b) { return a | b; });
            case XOR: return result.combine(operands, [](V a, V b) { return a ^ b; });
            default: return result.combine(operands, [](Bits a, Bits b) { return a + b; });
        }
    }

    // Long division with two digits. Of a negative sum, the high digit is rounded down and the low one up.
    __device__ V divide(Bits wrappedSum, V highSum) const {
        Bits lowSum = wrappedSum - (Bits(highSum) << HALF_BITS);
        V high = highSum + V(lowSum >> HALF_BITS);
        bool negative = std::is_signed_v<V> && Bits(high) >> (2 * HALF_BITS - 1);
        V highDigit = (negative ? high - V(ranks - 1) : high) / V(ranks);
        Bits rest = Bits(high - highDigit * V(ranks)) << HALF_BITS | (lowSum & Bits(-1) >> HALF_BITS);
        return (Bits(highDigit) << HALF_BITS) + (negative ? rest + (ranks - 1) : rest) / Bits(ranks);
    }

    __device__ void finish(Values& result) const {
        if (op == AVG) {
            result.combine(highSums, [&](V sum, V highSum) { return NARROW ? sum / V(ranks) : divide(sum, highSum); });
        }
    }
};

template <typename V>
struct FloatReduction {
    // A partial average is a mean in the types that are narrower than V, and otherwise a scaled sum.
    static constexpr bool NARROW = sizeof(Stored) < sizeof(V);

    Op op;
    int firstInputs;
    int inputs;
    int ranks;
    // An average scales its inputs by the greatest power of two that keeps their sum finite. Scaling by 1 is exact.
    V scale = op == AVG ? __uint_as_float((127 - 32 + __clz(ranks - 1)) << 23) : 1;

    __device__ void begin(Values& result) const {
        V factor = op == AVG && (NARROW || firstInputs == 1) ? firstInputs * scale : 1;
        result.map([&](V first) { return first * factor; });
    }

    // The GPU's own minimum and maximum put -0 below +0, but drop a NaN.
    __device__ static V unlessNaN(V a, V b, V chosen) { return isnan(a) | isnan(b) ? V(NAN) : chosen; }

    __device__ void add(Values& result, const Values& operands) const {
        switch (op) {
            case PROD: return result.combine(operands, [](V a, V b) { return a * b; });
            case MIN: return result.combine(operands, [](V a, V b) { return unlessNaN(a, b, min(a, b)); });
            case MAX: return result.combine(operands, [](V a, V b) { return unlessNaN(a, b, max(a, b)); });
            default: return result.combine(operands, [&](V a, V b) { return a + b * scale; });
        }
    }

    __device__ void finish(Values& result) const {
        V divisor = inputs * scale;
        if (op == AVG && (NARROW || inputs == ranks) && divisor != 1) {
            result.map([&](V sum) { return sum / divisor; });
        }
    }
};

using Reduction = std::conditional_t<std::is_integral_v<Value>, IntegerReduction<Value>, FloatReduction<Value>>;

// A thread reads its share of every source before it writes any, so a sink may be one of the sources.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) run(const Step step) {
    Share share = shareOfThread(step, sizeof(Stored));
    if (share.bytes <= 0 || isAborted(step)) {
        return;
    }
    int sources = step.sourceCount;
    Reduction reduction{Op(step.op), int(step.firstInputs), int(step.firstInputs) + sources - 1, int(step.ranks)};
    Pack first = load(step.sources[0], share);
    Pack next = load(step.sources[1], share);
    Values result = decode(first);
    reduction.begin(result);
#pragma unroll 1
    for (int source = 1; source < sources; source++) {
        Pack current = next;
        if (source + 1 < sources) {
            next = load(step.sources[source + 1], share);  // It loads while the current one is reduced.
        }
        reduction.add(result, decode(current));
    }
    reduction.finish(result);
    storeToSinks(step, share, encode(result));
}
