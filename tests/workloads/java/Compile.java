package demo;

import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/** Usage: demo.Compile TIMES FILE.java... A large program, with deep stacks and no hot spot. */
public class Compile {
    public static void main(String[] arguments) {
        String[] words = Stream.concat(Stream.of("-d", "compiled"), List.of(arguments).stream().skip(1))
            .toArray(String[]::new);
        for (int i = Integer.parseInt(arguments[0]); i > 0; i--)
            ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.err, words);
    }
}
