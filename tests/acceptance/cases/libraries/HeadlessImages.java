// Servers draw charts and thumbnails with no display, and encode them through the JDK's C libraries.
// @flags -Djava.awt.headless=true

import static support.Check.show;
import static support.Check.thrown;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Frame;
import java.awt.GradientPaint;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.color.ColorSpace;
import java.awt.geom.AffineTransform;
import java.awt.image.AffineTransformOp;
import java.awt.image.BufferedImage;
import java.awt.image.ColorConvertOp;
import java.awt.image.ConvolveOp;
import java.awt.image.Kernel;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;

import javax.imageio.ImageIO;

public class HeadlessImages {
    static int digest(BufferedImage image) {
        int width = image.getWidth();
        return Arrays.hashCode(image.getRGB(0, 0, width, image.getHeight(), null, 0, width));
    }

    public static void main(String[] args) throws Throwable {
        BufferedImage image = new BufferedImage(200, 120, BufferedImage.TYPE_INT_RGB);
        Graphics2D pen = image.createGraphics();
        pen.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        pen.setPaint(new GradientPaint(0, 0, Color.ORANGE, 200, 120, Color.BLUE));
        pen.fillRect(0, 0, 200, 120);
        pen.setColor(new Color(255, 255, 255, 160));
        pen.setStroke(new BasicStroke(3.5f));
        pen.drawOval(20, 10, 150, 90);
        pen.drawString("Eden, 12 MiB", 50, 60);
        show("drawn", digest(image), pen.getFontMetrics().stringWidth("survivor"));
        AffineTransform half = AffineTransform.getScaleInstance(0.5, 0.5);
        show("scaled", digest(new AffineTransformOp(half, AffineTransformOp.TYPE_BICUBIC).filter(image, null)));
        show("blurred", digest(new ConvolveOp(new Kernel(2, 1, new float[] {0.5f, 0.5f})).filter(image, null)));
        ColorSpace grey = ColorSpace.getInstance(ColorSpace.CS_GRAY);
        show("grey", digest(new ColorConvertOp(grey, null).filter(image, null)));
        for (String format : new String[] {"png", "jpeg", "gif", "bmp", "tiff"}) {
            ByteArrayOutputStream file = new ByteArrayOutputStream();
            ImageIO.write(image, format, file);
            show(format, file.size(), digest(ImageIO.read(new ByteArrayInputStream(file.toByteArray()))));
        }
        byte[] cut = {(byte) 0xFF, (byte) 0xD8, (byte) 0xFF, (byte) 0xC0, 0, 2, 9};
        thrown("a damaged JPEG", () -> ImageIO.read(new ByteArrayInputStream(cut)));
        thrown("a window", Frame::new);
    }
}
