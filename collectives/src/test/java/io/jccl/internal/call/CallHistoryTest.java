package io.jccl.internal.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.DataType;
import io.jccl.internal.algorithm.AlgorithmFilter;
import io.jccl.internal.algorithm.LinkCosts;
import io.jccl.internal.control.message.CallRecord;
import io.jccl.schedule.Collective;
import io.jccl.schedule.Topology;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class CallHistoryTest {
    private static final AlgorithmChoice AUTO =
            AlgorithmChoice.of(AlgorithmFilter.AUTO, Topology.oneHost(2), LinkCosts.defaults(true));

    private final CallDescriptor header = new CallDescriptor();

    @Test
    void callsKeepTheirOwnNumbersAndSignaturesBeyond32Bits() {
        Set<Long> signatures = new HashSet<>();
        for (long start : new long[] {0, (1L << 31) - 2, (1L << 32) - 2}) {
            CallHistory journal = new CallHistory(0);
            journal.skip(start);
            for (int call = 0; call < 4; call++) {
                assertThat(signatures.add(record(journal, 1))).isTrue();
            }
            assertThat(journal.report().calls())
                    .extracting(CallRecord::sequence)
                    .containsExactly(start + 1, start + 2, start + 3, start + 4);
        }
    }

    @Test
    void aReportNeverShowsAHalfWrittenCall() {
        CallHistory journal = new CallHistory(0);
        CompletableFuture<Void> writer = CompletableFuture.runAsync(() -> {
            for (long call = 1; call <= 20_000_000; call++) {
                record(journal, call);
            }
        });
        do {
            for (CallRecord call : journal.report().calls()) {
                assertThat(call.text()).isEqualTo("allReduce(" + call.sequence() + " x INT32, SUM)");
            }
        } while (!writer.isDone());
        assertThat(journal.report().calls().getLast().sequence()).isEqualTo(20_000_000);
    }

    private long record(CallHistory journal, long count) {
        header.setCollective(Collective.ALL_REDUCE, DataType.INT32, count, "SUM", 0, AUTO);
        return journal.record(header);
    }
}
