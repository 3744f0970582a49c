package io.jccl.system.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.programs.LoadClasses;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;

/** Archives of the library's classes, which halve the CPU time that a rank's JVM needs to start. */
final class ClassArchive {
    /** The runtime of the GPU bundle has no tools. */
    private static final boolean CAN_PACK = ToolProvider.findFirst("jar").isPresent();

    private static final Path FOLDER = makeFolder();
    private static final String CLASS_PATH = ProcessRanks.classPath().stream()
            // The JVM archives only classes that it has loaded from jars.
            .map(entry -> CAN_PACK && new File(entry).isDirectory()
                    ? pack(entry, temporary(entry.hashCode() + ".jar"))
                    : entry)
            .collect(Collectors.joining(File.pathSeparator));

    /** The options of a JVM with the vector module, class path included. The first use makes the archive. */
    static final class WithVectors {
        static final List<String> OPTIONS =
                make("-XX:ArchiveClassesAtExit=", "-XX:SharedArchiveFile=", "--add-modules=jdk.incubator.vector");

        private WithVectors() {}
    }

    /**
     * The same for a JVM without that module. Only then can classes be linked ahead of time, which is quicker still.
     */
    static final class Linked {
        static final List<String> OPTIONS = make(
                "-XX:AOTCacheOutput=", "-XX:AOTCache=", "-XX:+UnlockDiagnosticVMOptions", "-XX:-AOTRecordTraining");

        private Linked() {}
    }

    private ClassArchive() {}

    private static List<String> make(String writes, String reads, String... others) {
        List<String> options = new ArrayList<>(List.of(others));
        options.addAll(List.of("-cp", CLASS_PATH));
        if (CAN_PACK) {
            String archive = temporary(reads.hashCode() + ".archive");
            List<String> training = new ArrayList<>(List.of("-XX:TieredStopAtLevel=1", writes + archive));
            training.addAll(options);
            try {
                ProcessRanks.run(1, Map.of(), ProcessRanks.command(training, LoadClasses.class));
            } catch (IOException | InterruptedException e) {
                throw new AssertionError(e);
            }
            // The JVM would complain that the JDK's own archive was made without the vector module, which does no harm.
            options.addAll(List.of("-Xlog:cds=off,aot=off", reads + archive));
        }
        return List.copyOf(options);
    }

    private static Path makeFolder() {
        try {
            Path folder = Files.createTempDirectory("jccl-test-classes");
            folder.toFile().deleteOnExit();
            return folder;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String temporary(String name) {
        File file = FOLDER.resolve(name).toFile();
        file.deleteOnExit();
        return file.getPath();
    }

    private static String pack(String directory, String jar) {
        ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
        assertThat(tool.run(System.out, System.err, "c0Mf", jar, "-C", directory, "."))
                .isZero();
        return jar;
    }
}
