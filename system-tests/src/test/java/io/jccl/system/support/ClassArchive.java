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

/** A class data archive of the library, which halves the CPU time that a rank's JVM needs to start. */
final class ClassArchive {
    /** The options of a JVM that uses the archive, class path included. The first use makes the archive. */
    static final List<String> OPTIONS = make();

    private ClassArchive() {}

    private static List<String> make() {
        // The runtime of the GPU bundle has no tools.
        if (ToolProvider.findFirst("jar").isEmpty()) {
            return List.of("-cp", String.join(File.pathSeparator, ProcessRanks.classPath()));
        }
        try {
            Path folder = Files.createTempDirectory("jccl-test-classes");
            folder.toFile().deleteOnExit();
            List<String> jars = new ArrayList<>();
            for (String entry : ProcessRanks.classPath()) {
                // The JVM archives only classes that it has loaded from jars.
                jars.add(new File(entry).isDirectory() ? pack(entry, temporary(folder, jars.size() + ".jar")) : entry);
            }
            String classPath = String.join(File.pathSeparator, jars);
            String archive = temporary(folder, "classes.jsa");
            List<String> options =
                    List.of("-XX:TieredStopAtLevel=1", "-XX:ArchiveClassesAtExit=" + archive, "-cp", classPath);
            ProcessRanks.run(1, Map.of(), ProcessRanks.command(options, LoadClasses.class));
            // The JVM would complain that the JDK's own archive was made without the vector module, which does no harm.
            return List.of("-Xlog:cds=off", "-XX:SharedArchiveFile=" + archive, "-cp", classPath);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private static String temporary(Path folder, String name) {
        File file = folder.resolve(name).toFile();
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
