// Westfeld's own F5 encoder, as Debian's stegosuite holds it. Each line of input is COVER, OUTPUT, QUALITY and
// BYTES, parted by tabs, and is answered when OUTPUT is written.
import java.io.*;
import java.util.Random;
import javax.imageio.ImageIO;
import org.stegosuite.image.jpgtemp.james.JpegEncoder;

public class RealF5 {
    public static void main(String[] arguments) throws Exception {
        var jobs = new BufferedReader(new InputStreamReader(System.in));
        var answers = System.out;
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        for (String line; (line = jobs.readLine()) != null; ) {
            var job = line.split("\t");
            var message = new byte[Integer.parseInt(job[3])];
            new Random(message.length).nextBytes(message);
            try (var output = new FileOutputStream(job[1])) {
                var encoder = new JpegEncoder(ImageIO.read(new File(job[0])), Integer.parseInt(job[2]), output, "");
                encoder.Compress(new ByteArrayInputStream(message), "passphrase");
                answers.println(encoder.getCapacity());
            }
        }
        System.exit(0);
    }
}
