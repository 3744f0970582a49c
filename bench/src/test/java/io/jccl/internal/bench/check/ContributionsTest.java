package io.jccl.internal.bench.check;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.DataType;
import io.jccl.internal.bench.spec.Reduction;
import io.jccl.internal.kernel.NarrowFloats;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ContributionsTest {
    private static final int[] RANK_COUNTS = {1, 2, 3, 7, 33, 300};

    private record Partial(float value, int ranks) {}

    @ParameterizedTest
    @EnumSource(names = {"FLOAT8_E5M2", "FLOAT8_E4M3", "BFLOAT16", "FLOAT16"})
    void narrowResultsSurviveRoundingAtEveryHopInAnyOrder(DataType type) {
        Random random = new Random(1);
        for (Reduction reduction : Reduction.values()) {
            for (int ranks : reduction.appliesTo(type) ? RANK_COUNTS : new int[0]) {
                Contributions contributions = Contributions.of(type, reduction, ranks);
                for (int index = 0; index < 200; index++) {
                    List<Partial> partials = new ArrayList<>();
                    for (int rank = 0; rank < ranks; rank++) {
                        int multiplier = reduction == Reduction.MULSUM ? Reduction.multiplierOf(rank) : 1;
                        float input = NarrowFloats.decode(type, (int) contributions.input(rank, index));
                        partials.add(new Partial(round(type, multiplier * input), 1));
                    }
                    while (partials.size() > 1) {
                        Partial left = partials.remove(random.nextInt(partials.size()));
                        Partial right = partials.remove(random.nextInt(partials.size()));
                        partials.add(
                                new Partial(round(type, combine(reduction, left, right)), left.ranks + right.ranks));
                    }
                    assertThat(NarrowFloats.encode(type, partials.getFirst().value))
                            .as("%s of %d ranks", reduction, ranks)
                            .isEqualTo((int) contributions.result(index));
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void noRanksInputPassesForTheResult(DataType type) {
        for (Reduction reduction : Reduction.values()) {
            for (int ranks : reduction.appliesTo(type) ? new int[] {2, 8} : new int[0]) {
                Contributions contributions = Contributions.of(type, reduction, ranks);
                assertThat(IntStream.range(0, 200)
                                .mapToLong(contributions::result)
                                .distinct())
                        .hasSizeGreaterThan(2);
                for (int rank = 0; rank < ranks; rank++) {
                    int lone = rank;
                    assertThat(IntStream.range(0, 200))
                            .as("%s of %d ranks", reduction, ranks)
                            .anyMatch(index -> contributions.input(lone, index) != contributions.result(index));
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = "U?INT.*")
    void anIntegerAverageIsTheTrueMean(DataType type) {
        for (int ranks : RANK_COUNTS) {
            Contributions contributions = Contributions.of(type, Reduction.AVG, ranks);
            for (int index = 0; index < 200; index++) {
                BigInteger sum = BigInteger.ZERO;
                for (int rank = 0; rank < ranks; rank++) {
                    long input = contributions.input(rank, index);
                    sum = sum.add(new BigInteger(type == DataType.UINT64 ? Long.toUnsignedString(input) : "" + input));
                }
                assertThat(contributions.result(index))
                        .isEqualTo(sum.divide(BigInteger.valueOf(ranks)).longValue());
            }
        }
    }

    private static float combine(Reduction reduction, Partial left, Partial right) {
        return switch (reduction) {
            case PROD -> left.value * right.value;
            case MAX -> Math.max(left.value, right.value);
            case MIN -> Math.min(left.value, right.value);
            case AVG -> (left.value * left.ranks + right.value * right.ranks) / (left.ranks + right.ranks);
            default -> left.value + right.value;
        };
    }

    private static float round(DataType type, float value) {
        return NarrowFloats.decode(type, NarrowFloats.encode(type, value));
    }
}
