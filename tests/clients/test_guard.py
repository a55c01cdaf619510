import socket

import pytest


def test_a_connection_to_any_other_server_is_refused(serve):
    serve("gmail")
    with socket.create_server(("127.0.0.1", 0)) as other, pytest.raises(ConnectionRefusedError, match="may not"):
        socket.create_connection(other.getsockname())
