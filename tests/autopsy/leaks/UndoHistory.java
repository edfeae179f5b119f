/** One long list of the program's own making, linked both ways. */
public class UndoHistory {
    static class Edit {
        Edit earlier;
        Edit later;
    }

    static class Document {
        Edit latestEdit = new Edit();

        void type() {
            Edit edit = new Edit();
            edit.earlier = latestEdit;
            latestEdit.later = edit;
            latestEdit = edit;
        }
    }

    public static void main(String[] args) {
        Document document = new Document();
        while (true) {
            document.type();
        }
    }
}
