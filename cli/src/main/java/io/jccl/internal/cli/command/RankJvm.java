package io.jccl.internal.cli.command;

import io.jccl.internal.cli.option.JobOptions;
import java.util.concurrent.Callable;

/** Runs work in a JVM with a rank's flags, which allow native calls and the Vector API. Main implements it. */
public interface RankJvm {
    /** Does the work here if this JVM is a rank's, or else repeats the command in new ones. Returns the exit status. */
    int runInRankJvm(JobOptions job, Callable<Integer> work) throws Exception;
}
