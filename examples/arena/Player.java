import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Plays a series of Flats and Steeps in a gridsolve arena, sides alternating. Put your idea in chooseMove. */
public class Player {
    static final String USAGE = """
        java Player.java SERVER NAME OPPONENT [GAMES] [RULES] [SIZE]

        OPPONENT is strong, perfect, easy or random. For a match of two programs, one says host and the other join.""";
    static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    static final Random RANDOM = new Random();

    /** game.get("position") holds the moves so far, such as "b2-c2 a3-a4". */
    static String chooseMove(Json game) {
        List<String> moves = List.of(game.get("legal_moves").split(","));
        return moves.get(RANDOM.nextInt(moves.size()));
    }

    public static void main(String[] args) throws InterruptedException {
        if (args.length < 3 || args.length > 6) exit(USAGE);
        String server = args[0].replaceAll("/+$", ""), games = server + "/api/games";
        String name = args[1], opponent = args[2];
        int count = args.length > 3 ? Integer.parseInt(args[3]) : 2, wins = 0;
        String rules = args.length > 4 ? args[4] : "articulated", size = args.length > 5 ? args[5] : "4x4";
        try {
            for (int number = 0; number < count; number++) {
                String side = number % 2 == 0 ? "flats" : "steeps";
                String wanted = "{\"name\":%s,\"game\":%s,\"size\":%s,\"side\":%s,\"opponent\":%s,%s}".formatted(
                    quote(name), quote(rules), quote(size), quote(side),
                    opponent.equals("host") ? "null" : quote(opponent), newToken());
                Json seat = opponent.equals("join") ? join(games, name, rules, size) : call(games, wanted, null);
                String winner = play(games, seat).get("winner");
                String result = winner.equals("null") ? "cancelled" : winner.equals(seat.get("side")) ? "won" : "lost";
                if (result.equals("won")) wins++;
                System.out.printf("%s as %s: %s/arena/%s%n", result, seat.get("side"), server, seat.get("id"));
            }
        } catch (Refused refusal) {
            exit("Refused: " + refusal.getMessage());
        }
        System.out.printf("%s won %d of %d%n", name, wins, count);
    }

    /** Takes a seat in the first game of this kind that someone else opens. */
    static Json join(String games, String name, String rules, String size) throws InterruptedException, Refused {
        System.err.printf("Looking for a game of %s %s.%n", rules, size);
        String waiting = games + "?game=" + encode(rules) + "&size=" + encode(size);
        while (true) {
            for (Json game : call(waiting, null, null).games()) {
                String joining = "{\"name\":" + quote(name) + "," + newToken() + "}";
                try {
                    return call(games + "/" + game.get("id") + "/join", joining, null);
                } catch (Refused refusal) {
                    boolean seatHasGone = refusal.status == 404 || refusal.status == 409;
                    if (!seatHasGone || refusal.getMessage().contains("that name")) throw refusal;
                }
            }
            Thread.sleep(200);
        }
    }

    static Json play(String games, Json seat) throws InterruptedException, Refused {
        String url = games + "/" + seat.get("id");
        Json game = seat;
        while (List.of("waiting", "playing").contains(game.get("status"))) {
            if (!game.get("to_move").equals(seat.get("side"))) {
                game = call(url + "?after=" + game.get("version"), null, null); // answers as soon as something happens
                continue;
            }
            try {
                game = call(url + "/moves", "{\"move\":" + quote(chooseMove(game)) + "}", seat.get("token"));
            } catch (Refused refusal) {
                System.err.println("Refused: " + refusal.getMessage());
                game = call(url + "?wait=1&after=" + game.get("version"), null, null);
            }
        }
        return game;
    }

    /** A GET, or a POST if there is a body. It keeps trying for a minute, so a game outlives a server's restart. */
    static Json call(String url, String body, String token) throws InterruptedException, Refused {
        var request = HttpRequest.newBuilder(URI.create(url)).timeout(Duration.ofMinutes(2));
        request.header("Content-Type", "application/json");
        if (body != null) request.POST(HttpRequest.BodyPublishers.ofString(body));
        if (token != null) request.header("Authorization", "Bearer " + token);
        for (int attempt = 0; attempt < 60; attempt++) {
            try {
                var response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
                Json answer = new Json(response.body());
                if (response.statusCode() < 300) return answer;
                if (response.statusCode() != 503) throw new Refused(response.statusCode(), answer.get("error"));
            } catch (IOException unreachable) {
                System.err.println("No answer from " + url + ". Trying again.");
            }
            Thread.sleep(1000);
        }
        throw new Refused(503, "The server is not answering.");
    }

    /** With a token of our own, a request whose answer was lost is safe to send again. */
    static String newToken() {
        return "\"token\":" + quote(UUID.randomUUID().toString());
    }

    static String encode(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8);
    }

    static String quote(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    static void exit(String message) {
        System.err.println(message);
        System.exit(1);
    }

    static class Refused extends Exception {
        final int status;

        Refused(int status, String reason) {
            super(reason);
            this.status = status;
        }
    }

    /** Java has no JSON parser. The arena's objects are flat, so patterns are enough. */
    record Json(String text) {
        static final String STRING = "\"(?:[^\"\\\\]|\\\\.)*+\"";
        static final Pattern FIELD = Pattern.compile("\"(\\w+)\":(" + STRING + "|\\[[^\\]]*]|[^,}]*)");
        static final Pattern FLAT_OBJECT = Pattern.compile("\\{(?:" + STRING + "|[^{}\"])*+}");

        /** A field without its quotes. A list comes with commas between its items. */
        String get(String name) {
            for (Matcher field = FIELD.matcher(text); field.find(); ) {
                if (field.group(1).equals(name)) return field.group(2).replaceAll("^\\[|]$|\"", "");
            }
            throw new IllegalArgumentException("There is no " + name + " in " + text);
        }

        List<Json> games() {
            String list = text.substring(text.indexOf('['));
            return FLAT_OBJECT.matcher(list).results().map(MatchResult::group).map(Json::new).toList();
        }
    }
}
