package io.jccl.internal.cli.launch;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Builds the command line of a rank, which runs on the same JDK as the process that starts it. */
public final class JavaCommand {
    static final String VECTOR_MODULE = "--add-modules=jdk.incubator.vector";

    private JavaCommand() {}

    static List<String> of(List<String> jvmOptions, String classPath, String mainClass, List<String> arguments) {
        List<String> command = new ArrayList<>();
        command.add(java());
        command.addAll(List.of(VECTOR_MODULE, "--enable-native-access=ALL-UNNAMED"));
        command.addAll(jvmOptions);
        command.addAll(List.of("-cp", classPath, mainClass));
        command.addAll(arguments);
        return command;
    }

    static String java() {
        return Path.of(System.getProperty("java.home"), "bin", "java").toString();
    }

    /** Returns the class path of the whole command. */
    static String ownClassPath() {
        return System.getProperty("java.class.path");
    }

    /** Returns the class path of only the library and its transports, which the {@code jccl} script passes in. */
    public static String libraryClassPath() {
        return System.getProperty("jccl.libraryClassPath", ownClassPath());
    }
}
