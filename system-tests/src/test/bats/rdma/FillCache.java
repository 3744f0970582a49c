import io.jccl.internal.ib.IbProvider;
import io.jccl.system.programs.LoadClasses;
import java.nio.file.Path;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.platform.console.ConsoleLauncher;

/** Loads the classes that a guest's JVM will need. If it has arguments, it then passes them to JUnit. */
class FillCache {
    public static void main(String[] arguments) throws Exception {
        LoadClasses.main(new String[0]);
        // This machine has no RDMA device, so no job would load the transport's classes.
        Path transport = Path.of(IbProvider.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        try (JarFile jar = new JarFile(transport.toFile())) {
            for (String file : jar.stream().map(JarEntry::getName).toList()) {
                if (file.matches("io/[^-]*\\.class")) {
                    Class.forName(file.replace(".class", "").replace('/', '.'), false, IbProvider.class.getClassLoader());
                }
            }
        }
        if (arguments.length > 0) {
            ConsoleLauncher.main(arguments);
        }
    }
}
