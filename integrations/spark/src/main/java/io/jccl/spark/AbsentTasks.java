package io.jccl.spark;

import io.jccl.SetupException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.RDDBlockId;
import scala.jdk.javaapi.CollectionConverters;
import scala.jdk.javaapi.OptionConverters;

/** Finds tasks that will never join, because Spark still has their results from an earlier run of the stage. */
final class AbsentTasks {
    private AbsentTasks() {}

    /** Throws if there is such a task. The stage's next attempt then computes all partitions. */
    static void requireNone(BarrierTaskContext task) {
        requireNoneCached(task);
        // Spark starts no task whose shuffle output it has. When this task fails, it drops all of the stage's output.
        int started = task.getTaskInfos().length;
        if (started < task.numPartitions()) {
            throw new SetupException("Spark has started only " + started + " of the " + task.numPartitions()
                    + " tasks of stage " + task.stageId() + ", but JCCL needs them all. Its next attempt starts all.");
        }
    }

    /** A task that finds its result in the cache skips the function. Only Spark's block manager knows of that. */
    private static void requireNoneCached(BarrierTaskContext task) {
        BlockManager blocks = SparkEnv.get().blockManager();
        List<RDDBlockId> cached = rddsBeingCached(blocks, task).stream()
                .flatMap(rdd -> cachedByOthers(blocks, task, rdd).stream())
                .toList();
        if (!cached.isEmpty()) {
            cached.forEach(blocks.master()::removeBlock);
            throw new SetupException(("Spark is computing partition %d of RDD %d again, but the task of partition %d"
                            + " reads its result from the cache, and JCCL needs all tasks to run the function. The"
                            + " cached partitions have been dropped, so run the action again. To let Spark recover by"
                            + " itself, put a shuffle before the cache, as in results.repartition(n).cache().")
                    .formatted(
                            task.partitionId(),
                            cached.getFirst().rddId(),
                            cached.getFirst().splitIndex()));
        }
    }

    /** A task holds a block's write lock while it computes the block. */
    private static List<Integer> rddsBeingCached(BlockManager blocks, BarrierTaskContext task) {
        return CollectionConverters.asJava(blocks.blockInfoManager().entries().toSeq()).stream()
                .filter(entry -> entry._2().writerTask() == task.taskAttemptId())
                .flatMap(entry -> OptionConverters.toJava(entry._1().asRDDId()).stream())
                .map(RDDBlockId::rddId)
                .toList();
    }

    private static List<RDDBlockId> cachedByOthers(BlockManager blocks, BarrierTaskContext task, int rdd) {
        List<RDDBlockId> others = IntStream.range(0, task.numPartitions())
                .filter(partition -> partition != task.partitionId())
                .mapToObj(partition -> new RDDBlockId(rdd, partition))
                .toList();
        var locations = blocks.master().getLocations(others.toArray(BlockId[]::new));
        return IntStream.range(0, others.size())
                .filter(index -> locations.apply(index).nonEmpty())
                .mapToObj(others::get)
                .toList();
    }
}
