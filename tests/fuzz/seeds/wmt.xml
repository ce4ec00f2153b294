<dataset id="t"><doc id="a"><src lang="en"><p><seg id="1">One</seg></p></src>
<ref lang="de" translator="A"><p><seg id="1">Eins</seg></p></ref><hyp lang="de"><seg>x</seg></hyp></doc></dataset>
