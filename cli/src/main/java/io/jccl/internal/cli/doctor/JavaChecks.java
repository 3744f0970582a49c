package io.jccl.internal.cli.doctor;

import io.jccl.internal.topology.SystemFiles;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Checks the JDK and its flags. The doctor runs in a JVM like a rank's, so it sees flags from the environment. */
final class JavaChecks {
    private static final int LEAST_VERSION = 25;
    private static final String RANK_FLAGS = "--add-modules=jdk.incubator.vector --enable-native-access=ALL-UNNAMED";
    private static final Pattern RELEASE = Pattern.compile("JAVA_VERSION=\"(?:1\\.)?([0-9]{1,4})");
    private static final Pattern SLOWING_FLAG = Pattern.compile(
            "-Xint|-XX:TieredStopAtLevel=[0-3]|-XX:UseAVX=[01]|-XX:-UseCompiler|-XX:-EnableVectorSupport");

    private JavaChecks() {}

    /** The jccl command finds its own JDK, but a program that is started with "java" gets the one on the PATH. */
    static Finding jdk(String searchPath) {
        String home = System.getProperty("java.home");
        String found = Runtime.version() + " in " + home;
        return versionOn(searchPath)
                .filter(version -> version < LEAST_VERSION)
                .map(version -> Finding.warn(
                        "JDK",
                        found + ", but the java on the PATH is " + version + ", which cannot load JCCL",
                        "start programs with \"jccl run\", or put " + home + "/bin first on the PATH"))
                .orElseGet(() -> Finding.ok("JDK", found));
    }

    static Finding flags() {
        return flags(
                ModuleLayer.boot().findModule("jdk.incubator.vector").isPresent()
                        && JavaChecks.class.getModule().isNativeAccessEnabled(),
                ManagementFactory.getRuntimeMXBean().getInputArguments());
    }

    static Finding flags(boolean hasRankFlags, List<String> arguments) {
        List<String> slowing =
                arguments.stream().filter(SLOWING_FLAG.asMatchPredicate()).toList();
        if (!slowing.isEmpty()) {
            return Finding.warn(
                    "JVM flags",
                    "reductions lose their vector code under " + String.join(" ", slowing),
                    "take that out of JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS or _JAVA_OPTIONS");
        }
        return hasRankFlags
                ? Finding.ok("JVM flags", "ranks get " + RANK_FLAGS)
                : Finding.warn("JVM flags", "the vector module or native access is off", "pass " + RANK_FLAGS);
    }

    private static Optional<Integer> versionOn(String searchPath) {
        return Stream.of(searchPath.split(":"))
                .map(folder -> Path.of(folder, "java"))
                .filter(Files::isExecutable)
                .findFirst()
                .flatMap(JavaChecks::versionOf);
    }

    private static Optional<Integer> versionOf(Path java) {
        try {
            Matcher release = RELEASE.matcher(SystemFiles.text(java.toRealPath().resolveSibling("../release")));
            return release.find() ? Optional.of(Integer.parseInt(release.group(1))) : Optional.empty();
        } catch (IOException gone) {
            return Optional.empty();
        }
    }
}
