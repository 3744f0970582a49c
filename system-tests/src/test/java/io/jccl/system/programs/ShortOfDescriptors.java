package io.jccl.system.programs;

import io.jccl.CommException;
import io.jccl.internal.util.OpenFiles;
import io.jccl.system.support.Eventually;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Wiring;
import java.io.FileInputStream;
import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * Runs an all-to-all over TCP among threads, prints what went wrong, and checks that no descriptor is left open. Its
 * arguments are the number of ranks, and for how many seconds from the start of the call it holds all free descriptors.
 */
public final class ShortOfDescriptors {
    private ShortOfDescriptors() {}

    public static void main(String[] arguments) throws Exception {
        // The first job opens jars and the JDK's own lasting descriptors.
        try (LocalRanks job = start(2)) {
            job.run(AllToAll.CALL::check);
        }
        Eventually.holds("the first job's threads have ended", () -> "", ShortOfDescriptors::hasNoJcclThread);
        int before = OpenFiles.inUse();
        try (LocalRanks job = start(Integer.parseInt(arguments[0]))) {
            System.out.println(call(job, Integer.parseInt(arguments[1])).stream()
                    .map(error -> "outcome: " + (error == null ? "success" : error))
                    .collect(Collectors.joining("\n")));
        } catch (CommException e) {
            System.out.println("outcome: " + e);
        }
        Eventually.holds("at most " + before + " are open", OpenFiles::inUse, () -> OpenFiles.inUse() <= before);
        // This throws if a line of log has tried to load the time zones while there was no descriptor.
        System.out.println(ZoneId.of("Europe/Paris"));
    }

    private static List<Throwable> call(LocalRanks job, int secondsShort) throws Exception {
        if (secondsShort == 0) {
            return job.errors(AllToAll.CALL::check);
        }
        List<FileInputStream> held = takeAllDescriptors();
        CompletableFuture<List<Throwable>> errors =
                CompletableFuture.supplyAsync(() -> job.errors(AllToAll.CALL::check), task -> new Thread(task).start());
        errors.copy()
                .completeOnTimeout(List.of(), secondsShort, TimeUnit.SECONDS)
                .join();
        for (FileInputStream file : held) {
            file.close();
        }
        return errors.get();
    }

    private static List<FileInputStream> takeAllDescriptors() {
        List<FileInputStream> held = new ArrayList<>();
        try {
            while (true) {
                held.add(new FileInputStream("/dev/null"));
            }
        } catch (IOException noneLeft) {
            return held;
        }
    }

    private static boolean hasNoJcclThread() {
        return Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().startsWith("jccl"));
    }

    private static LocalRanks start(int size) {
        return new LocalRanks(Wiring.SOCKET.builder(0).connectLocally(size));
    }
}
