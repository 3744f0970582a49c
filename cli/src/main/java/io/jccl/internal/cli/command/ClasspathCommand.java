package io.jccl.internal.cli.command;

import io.jccl.internal.cli.launch.JavaCommand;
import picocli.CommandLine.Command;

/** {@code jccl classpath}. */
@Command(
        name = "classpath",
        header = "Print the class path of the library and its transports.",
        footerHeading = "%nExample:%n",
        footer = {
            "  jccl run --np 2 -- java --add-modules jdk.incubator.vector --enable-native-access=ALL-UNNAMED \\",
            "      -cp \"$(jccl classpath):app.jar\" com.example.Train"
        })
public final class ClasspathCommand implements Runnable {
    @Override
    public void run() {
        System.out.println(JavaCommand.libraryClassPath());
    }
}
