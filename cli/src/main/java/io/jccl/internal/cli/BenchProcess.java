package io.jccl.internal.cli;

import io.jccl.CommException;
import io.jccl.internal.bench.Benchmark;
import io.jccl.internal.bench.Membership;
import io.jccl.internal.bench.RankThreads;
import io.jccl.internal.cli.command.BenchHost;
import io.jccl.internal.cli.option.JobOptions;
import java.util.List;

/** The main class of the processes that {@link LaunchedRanks} starts. It ignores {@code --np} and the hosts. */
public final class BenchProcess implements BenchHost {
    private BenchProcess() {}

    public static void main(String[] arguments) {
        System.exit(Main.execute(arguments, new BenchProcess()));
    }

    @Override
    public int run(Benchmark benchmark, JobOptions job, List<String> arguments) throws InterruptedException {
        try {
            return RankThreads.run(
                    benchmark,
                    Membership.ranksOfThisProcess(System.getenv(), job.threads, job::newBuilder),
                    System.err);
        } catch (CommException | IllegalArgumentException e) {
            return RankThreads.report(e, System.err);
        }
    }
}
