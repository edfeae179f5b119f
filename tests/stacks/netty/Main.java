import io.netty.bootstrap.*;
import io.netty.buffer.ByteBuf;
import io.netty.channel.*;
import io.netty.channel.epoll.*;
import io.netty.handler.codec.http.*;
import io.netty.util.internal.PlatformDependent;
import java.net.InetAddress;
import java.util.concurrent.atomic.LongAdder;

public class Main {
    static final int CLIENTS = 8, REQUESTS = 5_000;
    static final LongAdder SUM = new LongAdder();

    static class Server extends SimpleChannelInboundHandler<FullHttpRequest> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
            ByteBuf body = context.alloc().directBuffer().writeInt(request.uri().hashCode()).writeZero(2000);
            var response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, body);
            HttpUtil.setContentLength(response, body.readableBytes());
            context.writeAndFlush(response);
        }
    }

    static class Client extends SimpleChannelInboundHandler<FullHttpResponse> {
        int sent;

        @Override
        public void channelActive(ChannelHandlerContext context) {
            context.writeAndFlush(new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, "/" + sent++));
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpResponse response) {
            SUM.add(response.content().readInt() + response.content().readableBytes());
            if (sent < REQUESTS) channelActive(context);
            else context.close();
        }
    }

    static ChannelHandler pipeline(boolean serves) {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline()
                        .addLast(serves ? new HttpServerCodec() : new HttpClientCodec())
                        .addLast(new HttpObjectAggregator(1 << 16), serves ? new Server() : new Client());
            }
        };
    }

    public static void main(String[] args) throws Exception {
        Epoll.ensureAvailability();
        System.out.println("Unsafe " + PlatformDependent.hasUnsafe() + ", direct " + PlatformDependent.directBufferPreferred());
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(2, EpollIoHandler.newFactory());
        Channel server = new ServerBootstrap().group(group).channel(EpollServerSocketChannel.class)
                .childHandler(pipeline(true)).bind(InetAddress.getLoopbackAddress(), 0).sync().channel();
        Bootstrap connector = new Bootstrap().group(group).channel(EpollSocketChannel.class).handler(pipeline(false));
        Channel[] clients = new Channel[CLIENTS];
        for (int i = 0; i < CLIENTS; i++) clients[i] = connector.connect(server.localAddress()).sync().channel();
        for (Channel client : clients) client.closeFuture().sync();
        System.out.println("sum " + SUM);
        group.shutdownGracefully(0, 5, java.util.concurrent.TimeUnit.SECONDS).sync();
    }
}
