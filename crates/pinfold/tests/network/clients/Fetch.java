import java.io.FileInputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Prints the property `own`, and then each URL as both of Java's clients get it. It names no proxy. */
public class Fetch {
    public static void main(String[] urls) throws Exception {
        trust(System.getenv("SSL_CERT_FILE"));
        System.out.println("own=" + System.getProperty("own"));
        for (String url : urls) {
            URI uri = URI.create(url);
            uri.toURL().openStream().transferTo(System.out);
            HttpRequest request = HttpRequest.newBuilder(uri).build();
            System.out.print(HttpClient.newHttpClient().send(request, BodyHandlers.ofString()).body());
        }
    }

    static void trust(String file) throws Exception {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        CertificateFactory reader = CertificateFactory.getInstance("X.509");
        store.setCertificateEntry("authority", reader.generateCertificate(new FileInputStream(file)));
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        SSLContext.setDefault(context);
    }
}
