import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.ByteBuffersDirectory;

/** An index whose documents are replaced while segments flush and merge. Readers kept for paging are never closed. */
public class LuceneReaders {
    static final Map<Integer, DirectoryReader> readers = new HashMap<>();

    static Document document(String id, Random random) {
        StringBuilder text = new StringBuilder();
        for (int word = 0; word < 30; word++) {
            text.append(" w").append(random.nextInt(20_000));
        }
        Document document = new Document();
        document.add(new StringField("id", id, Field.Store.YES));
        document.add(new TextField("text", text.toString(), Field.Store.YES));
        return document;
    }

    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        Random random = new Random();
        IndexWriter writer = new IndexWriter(new ByteBuffersDirectory(), new IndexWriterConfig(new StandardAnalyzer()));
        load.run(1_000, number -> {
            String id = Integer.toString(number % 3_000);
            writer.updateDocument(new Term("id", id), document(id, random));
            if (number % 200 == 0) {
                DirectoryReader reader = DirectoryReader.open(writer);
                readers.put(number / 200, reader);
                new IndexSearcher(reader).search(new TermQuery(new Term("text", "w7")), 10);
                if (!load.leaking && readers.size() > 3) {
                    readers.remove(number / 200 - 3).close();
                }
            }
        });
    }
}
