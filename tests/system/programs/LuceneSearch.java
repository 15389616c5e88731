import java.io.IOException;
import java.util.SplittableRandom;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.SerialMergeScheduler;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.PrefixQuery;
import org.apache.lucene.search.SearcherManager;
import org.apache.lucene.store.ByteBuffersDirectory;

/** Replaces and searches documents in a Lucene index in memory. Usage: LuceneSearch DOCUMENTS UPDATES */
public class LuceneSearch {
    private final SplittableRandom random = new SplittableRandom(1);
    private final IndexWriter writer = new IndexWriter(new ByteBuffersDirectory(),
            new IndexWriterConfig(new StandardAnalyzer()).setMergeScheduler(new SerialMergeScheduler()));
    private final SearcherManager searchers = new SearcherManager(writer, null);
    private final int documents;
    private long updates;

    LuceneSearch(int documents) throws IOException {
        this.documents = documents;
    }

    /** A few words are common and most are rare, as in real text. */
    private String word() {
        return "w" + Integer.toString((int) Math.pow(100_000, random.nextDouble()), 36);
    }

    long step() throws IOException {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < 80; i++) text.append(word()).append(' ');
        String id = Integer.toString(random.nextInt(documents));
        Document document = new Document();
        document.add(new StringField("id", id, Field.Store.YES));
        document.add(new TextField("body", text.toString(), Field.Store.YES));
        writer.updateDocument(new Term("id", id), document);
        if (++updates % 1_000 == 0) searchers.maybeRefresh();
        if (updates % 100 != 0) return 0;

        IndexSearcher searcher = searchers.acquire();
        try {
            return searcher.search(new PhraseQuery("body", word(), word()), 10).scoreDocs.length
                    + searcher.search(new PrefixQuery(new Term("body", word() + "a")), 10).scoreDocs.length;
        } finally {
            searchers.release(searcher);
        }
    }

    public static void main(String[] args) throws IOException {
        LuceneSearch index = new LuceneSearch(Integer.parseInt(args[0]));
        long checksum = 0;
        for (int i = Integer.parseInt(args[1]); i > 0; i--) checksum += index.step();
        System.out.println("checksum " + checksum);
    }
}
